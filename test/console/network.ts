// Faults between the browser and the server.
import type { Page, Route } from 'playwright-core';

/** Gives the page's POST and PUT requests to this URL to `handle`, until the function that it returns is called. */
async function intercept(page: Page, url: RegExp, handle: (route: Route) => Promise<void>) {
  let isMended = false;
  // The route stays, since removing it would let a request that `handle` has begun with go on.
  await page.route(url, (route) => (isMended || route.request().method() === 'GET' ? route.fallback() : handle(route)));
  return () => {
    isMended = true;
  };
}

/** The server acts on each request, and the browser never hears its reply. */
export const dropReplies = (page: Page, url: RegExp) =>
  intercept(page, url, async (route) => {
    await route.fetch();
    await route.abort('connectionreset');
  });

/** A proxy turns each request away. */
export const throttle = (page: Page, url: RegExp) => intercept(page, url, (route) => route.fulfill({ status: 429 }));

/** Keeps requests from the server until `release` is called. `arrived` resolves once one is being held. */
export async function holdRequests(page: Page, url: RegExp) {
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const arrived = page.waitForRequest(url);
  await intercept(page, url, async (route) => {
    await released;
    await route.continue();
  });
  return { arrived, release };
}

/** The browser logs each of these faults as an error. */
export const networkErrors = /ERR_CONNECTION_RESET|status of (404|409|422|429)/;
