/** Services take random values from here, so that a simulation can replay a run from its seed. */
export interface Random {
  /** 128 bits as 22 URL-safe characters, the form of Kafka's ids. */
  id(): string;
  /** From 0 to 2^53 - 1. */
  integer(): number;
}
