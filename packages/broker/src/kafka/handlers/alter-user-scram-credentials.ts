import type { ScramCredential } from '@highwater/metadata';
import { SCRAM_MECHANISMS, type ScramMechanism } from '@highwater/protocol';
import { AlterUserScramCredentials, type RequestOf } from '@highwater/protocol/kafka';
import type { CredentialChange } from '@highwater/rpc';
import { credentialOf, keyBytesOf } from '../../access/scram.ts';
import { changeTogether, refuse } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Request = RequestOf<typeof AlterUserScramCredentials>;

/** Kafka accepts the same range. */
const MIN_ITERATIONS = 4096;
const MAX_ITERATIONS = 16_384;
const MAX_SALT_BYTES = 128;

/** The changes for one user succeed or fail together (KIP-554). */
export const alterUserScramCredentials = defineHandler({
  api: AlterUserScramCredentials,
  async handle({ deletions, upsertions }, context) {
    const byUser = new Map<string, Request>();
    for (const { name } of [...deletions, ...upsertions]) byUser.set(name, { deletions: [], upsertions: [] });
    for (const deletion of deletions) byUser.get(deletion.name)?.deletions.push(deletion);
    for (const upsertion of upsertions) byUser.get(upsertion.name)?.upsertions.push(upsertion);
    const answers = await changeTogether(
      [...byUser],
      ([user, own]) => changeOf(user, own, context),
      (changes) => context.access.admin.alterCredentials(changes).then(() => []),
    );
    const users = [...byUser.keys()];
    return { results: answers.map(([status], index) => ({ user: users[index] as string, ...status })) };
  },
});

function changeOf(
  user: string,
  { deletions, upsertions }: Request,
  { broker, access }: RequestContext,
): CredentialChange {
  access.admin.checkName(user);
  const codes = [...deletions, ...upsertions].map(({ mechanism }) => mechanism);
  if (new Set(codes).size < codes.length)
    refuse('INVALID_REQUEST', "The request names one of the user's mechanisms more than once.");
  const remove = deletions.map(mechanismOf);
  const held = broker.metadata.image.users.get(user)?.credentials.map(({ mechanism }) => mechanism);
  const missing = remove.find((mechanism) => !held?.includes(mechanism));
  if (missing) refuse('RESOURCE_NOT_FOUND', `The user has no credential for ${missing}.`);
  return { user, remove, set: upsertions.map(checkedCredential) };
}

function mechanismOf({ mechanism }: { readonly mechanism: number }): ScramMechanism {
  return (
    SCRAM_MECHANISMS[mechanism - 1] ??
    refuse('UNACCEPTABLE_CREDENTIAL', `There is no SCRAM mechanism ${mechanism}.`)
  );
}

function checkedCredential(upsertion: Request['upsertions'][number]): ScramCredential {
  const { iterations, salt, saltedPassword } = upsertion;
  const mechanism = mechanismOf(upsertion);
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS)
    refuse('UNACCEPTABLE_CREDENTIAL', `The iterations must be from ${MIN_ITERATIONS} to ${MAX_ITERATIONS}.`);
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES || saltedPassword.length !== keyBytesOf(mechanism))
    refuse(
      'UNACCEPTABLE_CREDENTIAL',
      `The salt must have from 1 to ${MAX_SALT_BYTES} bytes, and the salted password ${keyBytesOf(mechanism)}.`,
    );
  return credentialOf({ mechanism, iterations, salt: salt.toString('base64') }, saltedPassword);
}
