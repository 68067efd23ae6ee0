// Loaded into the server's process. When its parent asks, it collects the garbage and reports the memory that is left.
process.on('message', () => {
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  process.send({ heapMb: heapUsed / 2 ** 20, residentMb: rss / 2 ** 20, cpuSeconds: (user + system) / 1e6 });
});
process.on('disconnect', () => process.exit(1));
