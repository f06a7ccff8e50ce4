/** Keeps a message short, whatever a user has put into it. */
export function shorten(text: string, maxLength = 200): string {
  return (text.length > maxLength ? `${text.slice(0, maxLength)}…` : text).toWellFormed();
}
