/** The broker's settings for moving replicas. */
export const MOVE_SETTINGS = {} as const;
