import { KAFKA_ERRORS, SaslHandshake } from '@highwater/protocol/kafka';
import { defineHandler } from '../handler.ts';

export const saslHandshake = defineHandler({
  api: SaslHandshake,
  handle(request, { login, config, version }) {
    const isDue = login.state === 'unknown';
    const mechanisms = isDue ? config['sasl.enabled.mechanisms'] : [];
    const chosen = mechanisms.find((mechanism) => mechanism === request.mechanism);
    if (chosen) login.begin(chosen, version === 0);
    else login.fail();
    const refusal = isDue ? 'UNSUPPORTED_SASL_MECHANISM' : 'ILLEGAL_SASL_STATE';
    return { errorCode: KAFKA_ERRORS[chosen ? 'NONE' : refusal], mechanisms };
  },
});
