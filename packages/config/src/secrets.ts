/** Highwater's settings that can hold a password. */
export const SECRET_KEYS: readonly string[] = ['metadata.url', 'admin.password', 'ssl.key.password'];

/** Whether a key's value must stay out of messages. This covers Kafka's keys as well as Highwater's. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEYS.includes(key) || /password|secret|jaas|\.key$/.test(key);
}
