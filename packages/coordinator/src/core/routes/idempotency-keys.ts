import { BindKey, FinishBinding, RecogniseKey } from '@highwater/rpc';
import { digestsOf } from '../idempotency-keys/idempotency-keys.ts';
import type { Router } from './router.ts';

/** Each handler first reads the blocks that may hold its key, and only then decides. */
export function addKeyRoutes({ handle }: Router): void {
  handle(BindKey, (active, request) =>
    active.keys.withKeys(digestsOf(request.use), (find) =>
      active.serve(() => active.keys.bind(request, find)),
    ),
  );
  handle(RecogniseKey, (active, { use }) =>
    active.keys.withKeys(digestsOf(use), (find) =>
      active.serve(() => ({ isRepeat: 'record' in (active.keys.recognise(use, find) ?? {}) })),
    ),
  );
  handle(FinishBinding, async (active, request) => {
    await active.keys.withKeys([request.digest], (find) =>
      active.serveLazily(() => active.keys.finishBinding(request, find)),
    );
    return {};
  });
}
