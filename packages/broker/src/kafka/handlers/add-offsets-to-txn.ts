import { AddOffsetsToTxn } from '@highwater/protocol/kafka';
import { ExtendTransaction, MARKER_WAIT_MS } from '@highwater/service';
import { refuseMember } from '../groups.ts';
import { defineHandler } from '../handler.ts';
import { codeOf, producerOf } from '../transactions.ts';

export const addOffsetsToTxn = defineHandler({
  api: AddOffsetsToTxn,
  async handle(request, { broker, signal, version }) {
    const extension = { ...producerOf(request), partitions: [], group: request.groupId };
    const { error } = await broker.coordinator
      .call(ExtendTransaction, extension, { waitMs: MARKER_WAIT_MS, signal })
      .catch(refuseMember);
    return { errorCode: codeOf(error, version >= 2) };
  },
});
