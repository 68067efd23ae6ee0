const notice = `
PostgreSQL is not installed, so these tests ran on the embedded database only.
Left out: the same suite on a PostgreSQL server, and every *.postgres.test.ts file (several nodes, server restarts).
To run them, install Debian's postgresql package, or put initdb and postgres on the PATH.
`;

/** Speaks after the results, where it will be read. */
export function teardown(): void {
  console.warn(notice);
}
