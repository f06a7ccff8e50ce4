/** Highwater's settings that can hold a password. */
export const SECRET_KEYS: readonly string[] = ['metadata.url', 'admin.password', 'ssl.key.password'];

/** Also true of Kafka's keys, whose values may come up in a message. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEYS.includes(key) || /password|secret|jaas|\.key$/.test(key);
}
