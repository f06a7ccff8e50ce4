import type { SchemaSource } from '../source.ts';

/** Each schema keeps its references' text, and at most an index of their names. That costs about this part of parsed text. */
const IMPORTER_FRACTION = 1 / 8;

interface SharedFile {
  readonly text: string;
  readonly imports: readonly SharedFile[];
  importers: number;
}

/**
 * Adds up the text of an executor's schemas, as a measure of their memory. A file that Protobuf schemas import counts
 * once, since the executor compiles it once. In the other formats, each schema keeps the parts of a reference that it uses.
 */
export class LoadedText {
  readonly #filesByName = new Map<string, Set<SharedFile>>();
  length = 0;

  /** Counts a schema, and returns the function that takes it off again. `usedLength` is known once the schema is parsed. */
  add({ type, text, references }: SchemaSource, usedLength = Number.POSITIVE_INFINITY): () => void {
    const isShared = type === 'PROTOBUF';
    const referencedLength = references.reduce((sum, reference) => sum + reference.text.length, 0);
    const keptLength = Math.ceil(referencedLength * IMPORTER_FRACTION) + (isShared ? 0 : usedLength);
    const ownLength = text.length + Math.min(keptLength, referencedLength);
    const files = new Map<string, SharedFile>();
    if (isShared) for (const { name, text } of references) files.set(name, this.#use(name, text, files));
    this.length += ownLength;
    return () => {
      this.length -= ownLength;
      for (const [name, file] of files) this.#release(name, file);
    };
  }

  #use(name: string, text: string, earlier: ReadonlyMap<string, SharedFile>): SharedFile {
    const imports = importsOf(text, earlier);
    const named = this.#filesByName.get(name) ?? new Set();
    const file = [...named].find(
      (other) =>
        other.text === text &&
        other.imports.length === imports.length &&
        other.imports.every((imported, index) => imported === imports[index]),
    ) ?? { text, imports, importers: 0 };
    this.#filesByName.set(name, named.add(file));
    if (file.importers++ === 0) this.length += text.length;
    return file;
  }

  #release(name: string, file: SharedFile): void {
    if (--file.importers > 0) return;
    this.length -= file.text.length;
    const named = this.#filesByName.get(name);
    named?.delete(file);
    if (named?.size === 0) this.#filesByName.delete(name);
  }
}

/** Stored text has each import on a line of its own. A name with an escape in it may stand for any file. */
function importsOf(text: string, files: ReadonlyMap<string, SharedFile>): SharedFile[] {
  const names = Array.from(text.matchAll(/^import [^"\n]*"(.*)";$/gm), ([, name]) => name as string);
  return names.some((name) => name.includes('\\'))
    ? [...files.values()]
    : names.flatMap((name) => files.get(name) ?? []);
}
