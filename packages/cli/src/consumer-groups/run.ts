import type { Admin } from '@highwater/client';
import { forEachName } from '../output.ts';
import type { AdminTask } from '../tool.ts';
import { type Action, type GroupsOptions, targetsOf } from './options.ts';
import {
  explainUnknownLags,
  membersTable,
  type NewOffset,
  offsetsTable,
  resetTable,
  statesTable,
  summaryTable,
} from './tables.ts';

export const ACTIONS: Record<Action, AdminTask<GroupsOptions>> = {
  async list(admin, { json, state }) {
    const groups = await admin.listGroups();
    if (json) return [JSON.stringify({ groups })];
    return state ? summaryTable(groups) : groups.map(({ name }) => name);
  },

  async describe(admin, options) {
    const groups = await forEachGroup(admin, options, (name) => admin.describeGroup(name));
    if (options.json) return [JSON.stringify({ groups })];
    for (const { name, memberCount } of groups) {
      if (memberCount === 0) console.error(`Consumer group '${name}' has no active members.`);
    }
    if (groups.length === 0) return [];
    if (options.state) return statesTable(groups);
    if (options.members) return membersTable(groups);
    for (const line of explainUnknownLags(groups)) console.error(line);
    return offsetsTable(groups);
  },

  async delete(admin, options) {
    const deleted = await forEachGroup(admin, options, (name) =>
      admin.deleteGroup(name).then(() => `'${name}'`),
    );
    return deleted.length > 0
      ? [`Deletion of requested consumer groups (${deleted.join(', ')}) was successful.`]
      : [];
  },

  async 'reset-offsets'(admin, options) {
    const offsets = (await forEachGroup(admin, options, (name) => reset(admin, name, options))).flat();
    if (offsets.length > 0 && !options.execute && !options.dryRun)
      console.error('Nothing was changed. Add --execute to reset the offsets.');
    if (options.json) return [JSON.stringify({ offsets })];
    return offsets.length > 0 ? resetTable(offsets) : [];
  },
};

async function forEachGroup<T>(
  admin: Admin,
  { group }: GroupsOptions,
  act: (name: string) => Promise<T>,
): Promise<T[]> {
  return forEachName(group ?? (await admin.listGroups()).map(({ name }) => name), act);
}

async function reset(admin: Admin, group: string, options: GroupsOptions): Promise<NewOffset[]> {
  const [to] = targetsOf(options) as [ReturnType<typeof targetsOf>[number]];
  const topics = options.topic ?? (await committedTopics(admin, group));
  const resetAll = async (dryRun: boolean): Promise<NewOffset[]> => {
    const offsets: NewOffset[] = [];
    for (const topic of topics) {
      for (const offset of await admin.resetOffsets(group, { ...topic, to, dryRun }))
        offsets.push({ group, ...offset });
    }
    return offsets;
  };
  // A dry run comes first, so that a misspelt topic does not leave the reset half done.
  const planned = await resetAll(true);
  return options.execute ? resetAll(false) : planned;
}

async function committedTopics(admin: Admin, group: string): Promise<{ topic: string }[]> {
  const committed = (await admin.describeGroup(group)).offsets.filter(({ offset }) => offset !== null);
  return Array.from(new Set(committed.map(({ topic }) => topic)), (topic) => ({ topic }));
}
