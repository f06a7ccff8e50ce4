import { checkIncarnation, type Route, type Transport } from '@highwater/rpc';

/** Asks a process whether it can do its job. Every broker, controller and coordinator answers it. */
export const CheckService: Route<{ readonly incarnation: string }, { readonly fault?: string | undefined }> =
  {
    name: 'check-service',
  };

/** Call this before the transport listens. `whyNotServing` returns a whole sentence for an operator. */
export function answerChecks(
  transport: Transport,
  incarnation: string,
  whyNotServing: () => string | undefined = () => undefined,
): void {
  transport.handle(CheckService, (request) => {
    checkIncarnation(request, incarnation);
    return { fault: whyNotServing() };
  });
}
