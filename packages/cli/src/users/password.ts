import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { StartupError } from '@highwater/protocol';

const MAX_INPUT_BYTES = 4096;

/** Reads a password from the terminal or standard input. No flag takes one, since other users can see arguments. */
export function readPassword(user: string): Promise<string> {
  return process.stdin.isTTY ? askTwice(user) : readInput();
}

async function askTwice(user: string): Promise<string> {
  const hidden = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: hidden, terminal: true, historySize: 0 });
  terminal.on('SIGINT', () => process.exit(130));
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    process.stderr.write(question);
    const { value = '' } = await lines.next();
    process.stderr.write('\n');
    return value;
  };
  const [first, second] = [await ask(`Password for ${user}: `), await ask('Again: ')];
  terminal.close();
  if (first !== second) throw new StartupError('The two passwords differ. Nothing was changed.');
  return first;
}

async function readInput(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_INPUT_BYTES) throw new StartupError('The input is too long for a password.');
  }
  const lines = new TextDecoder()
    .decode(bytes)
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== '');
  if (lines.some((line) => /[\0\uFFFD]/.test(line)))
    throw new StartupError('The password is not UTF-8. Save it as UTF-8.');
  const [password] = lines;
  if (password === undefined || lines.length > 1)
    throw new StartupError(
      `The input must be one line, the password, and it has ${lines.length}. Or use --generate.`,
    );
  if (password !== password.trim())
    throw new StartupError(
      'The password begins or ends with white space. Remove that, or type the password at the prompt if it is meant.',
    );
  return password;
}
