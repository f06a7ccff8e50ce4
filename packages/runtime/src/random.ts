/** Services take random values from here, so that a simulation can replay a run from its seed. */
export interface Random {
  /** Returns 128 bits as 22 URL-safe characters, the form of Kafka's `Uuid`. */
  id(): string;
  /** Returns a whole number from 0 to 2^53 - 1. */
  integer(): number;
}
