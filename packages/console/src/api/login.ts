import type { CallerDescription } from '@highwater/protocol/http';
import { login, path, request } from './request.ts';

/** With no credentials, this finds out whether the listener wants any: it rejects with 401 if so. */
export async function signIn(credentials?: { username: string; password: string }): Promise<void> {
  const authorization = credentials && `Basic ${base64(`${credentials.username}:${credentials.password}`)}`;
  const { principal } = await request<CallerDescription>(path('whoami'), { authorization });
  login.set({ session: { principal, authorization } });
}

export function signOut(): void {
  login.set({ notice: 'You are signed out.' });
}

function base64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));
}
