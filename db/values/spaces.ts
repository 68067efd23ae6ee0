export const spaceModes = ['chat', 'plan', 'review'] as const;
export type SpaceMode = (typeof spaceModes)[number];
