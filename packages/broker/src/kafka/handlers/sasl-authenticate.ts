import { HighwaterError } from '@highwater/protocol';
import { KAFKA_ERRORS, SaslAuthenticate } from '@highwater/protocol/kafka';
import { SUCCESS } from '../admin/outcomes.ts';
import { defineHandler, HANG_UP } from '../handler.ts';

const NO_BYTES = Buffer.alloc(0);

/** A login has no lifetime, so clients never re-authenticate (KIP-368). It ends when the user or its password is removed. */
export const saslAuthenticate = defineHandler({
  api: SaslAuthenticate,
  async handle({ authBytes }, { login }) {
    if (login.state !== 'proving') {
      login.fail();
      const errorMessage = 'SaslAuthenticate must follow SaslHandshake, on a listener that needs a login.';
      return { errorCode: KAFKA_ERRORS.ILLEGAL_SASL_STATE, errorMessage, authBytes: NO_BYTES };
    }
    try {
      return { ...SUCCESS, authBytes: await login.proceed(authBytes) };
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      login.fail();
      // Clients give up at any refusal, and try again after a hang-up.
      if (error.retriable) return HANG_UP;
      return {
        errorCode: KAFKA_ERRORS.SASL_AUTHENTICATION_FAILED,
        errorMessage: error.message,
        authBytes: NO_BYTES,
      };
    }
  },
});
