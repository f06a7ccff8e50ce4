import { HighwaterError } from '@highwater/protocol';

// The errors with which flow control ends a request.

export function busy(cause: string): HighwaterError {
  return new HighwaterError('THROTTLING_QUOTA_EXCEEDED', `The broker is busy: ${cause}. Try again shortly.`);
}

export function stopping(): HighwaterError {
  return new HighwaterError('BROKER_NOT_AVAILABLE', 'This broker is stopping. Send the request to another.');
}

export function clientLeft(): HighwaterError {
  return new HighwaterError('NETWORK_EXCEPTION', 'The client closed the connection.');
}
