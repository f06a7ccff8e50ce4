import { HighwaterError, StartupError } from '@highwater/protocol';
import { type Command, program } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };

const LOGIN_ADVICE =
  'The tools log in with HIGHWATER_USERNAME and HIGHWATER_PASSWORD, or with --command-config.\n';

/** Runs the command that the arguments name, out of those that `addCommands` adds. */
export async function runProgram(addCommands: readonly ((program: Command) => void)[]): Promise<void> {
  program
    .name('highwater')
    .description(`${manifest.description}.`)
    .version(manifest.version)
    .showHelpAfterError('Add --help for usage.');
  for (const add of addCommands) add(program);
  try {
    await program.parseAsync();
  } catch (error) {
    // Any other error is a bug, so Node prints it with its stack.
    if (!(error instanceof StartupError || error instanceof HighwaterError)) throw error;
    const isLoginFault = error instanceof HighwaterError && error.code === 'SASL_AUTHENTICATION_FAILED';
    process.stderr.write(`error: ${error.message}\n${isLoginFault ? LOGIN_ADVICE : ''}`, () =>
      process.exit(1),
    );
  }
}
