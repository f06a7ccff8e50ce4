const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|./gs;
/** These mean something else with the `u` flag, or may match half of a surrogate pair. */
const NEVER_EXACT = /\\[pPB]|\\u[{d-fD-F]|[^\0-\ud7ff]/;
const MATCHES_SURROGATES = /^\.$|^\[\^|\\[SWD]/;
/** After these, a token takes a whole run of characters, and so it does not matter how they are counted. */
const TAKES_A_RUN = /^(?:\*|\{0,\}|\+(?:\$|(?:[@: -]|\\[./])(?![?*{])))/;

/**
 * Whether a JSON Schema's `pattern` with this source takes all that the regular expression does. A pattern has no flags,
 * and matches by code points, while an expression with no `u` flag matches by UTF-16 units.
 */
export function isExactPattern({ source, flags }: { source: string; flags: string }): boolean {
  if (/[imsv]/.test(flags)) return false;
  if (flags.includes('u')) return true;
  if (NEVER_EXACT.test(source)) return false;
  return [...source.matchAll(TOKEN)].every(
    ({ 0: token, index }) =>
      !MATCHES_SURROGATES.test(token) || TAKES_A_RUN.test(source.slice(index + token.length)),
  );
}
