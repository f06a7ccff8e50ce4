/** Counts the calls on a route, and lets them through. */
export function countCalls(network, name: string) {
  const calls = { count: 0 };
  network.impose('hold', ({ route, isReply }) => {
    if (route === name && !isReply) calls.count++;
    return false;
  });
  return calls;
}
