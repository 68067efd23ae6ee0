/** The outcome is `unknown` while a call is under way, and stays so if a crash or an outage hid how it ended. */
export const auditOutcomes = ['done', 'refused', 'unknown'] as const;
export type AuditOutcome = (typeof auditOutcomes)[number];

export type AuditDetails = Record<string, string | number | boolean | readonly string[] | undefined>;
