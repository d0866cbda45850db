// For requests that may take long.

const MOMENT_MS = 1000;

/** As long as a user waits without a word. */
export function moment(): Promise<void> {
  return new Promise(resolve => setTimeout(resolve, MOMENT_MS));
}

/** Calls that come while `work` runs share its next run: a browser has few connections. */
export function oneAtATime(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | null = null;
  let next: Promise<void> | null = null;
  const run = () => {
    next = null;
    running = work().finally(() => (running = null));
    return running;
  };
  return () => next ?? (running ? (next = running.then(run, run)) : run());
}
