import { type RefCallback, useCallback, useState } from 'react';

/** A ref for an element, and whether that element is in or near the window. */
export function useInView(): [RefCallback<HTMLElement>, boolean] {
  const [isInView, setInView] = useState(false);
  const ref = useCallback((element: HTMLElement) => {
    const seen = (entries: IntersectionObserverEntry[]): void => setInView(entries.at(-1)?.isIntersecting === true);
    const observer = new IntersectionObserver(seen, { rootMargin: '200px' });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, isInView];
}
