/** Clients ask for associations and exporters too, and need their 404 in the registry's form. */
const REGISTRY_PATH =
  /^\/(subjects|schemas|config|mode|compatibility|contexts|associations|exporters)([/?]|$)/;

export function isRegistryUrl(url: string): boolean {
  return REGISTRY_PATH.test(url);
}

/** Confluent's registry ignores a slash at the end of a path. */
export function withoutFinalSlash(url: string): string {
  return isRegistryUrl(url) ? url.replace(/^([^?]*)\/(\?|$)/, '$1$2') : url;
}
