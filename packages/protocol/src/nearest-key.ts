import { distance } from 'fastest-levenshtein';

/**
 * Returns the key that was probably meant: one with the same words in another order or spelling, or a typing error
 * away.
 */
export function nearestKey(given: string, keys: Iterable<string>): string | undefined {
  const words = (key: string): string => key.split(/[._-]/).sort().join();
  const letters = (key: string): string => key.replace(/[._-]/g, '');
  const [givenWords, givenLetters] = [words(given), letters(given)];
  let nearest: string | undefined;
  let limit = givenLetters.length < 8 ? 1 : 2;
  for (const key of keys) {
    const slips = words(key) === givenWords ? 0 : distance(givenLetters, letters(key));
    if (slips > limit) continue;
    nearest = key;
    limit = slips - 1;
  }
  return nearest;
}
