/** Runs `start` with more environment variables, which the processes that it starts inherit. */
export async function withEnvironment<Result>(
  variables: Record<string, string>,
  start: () => Promise<Result>,
) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    return await start();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  }
}
