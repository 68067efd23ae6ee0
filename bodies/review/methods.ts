import type { Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { Finding, FindingStatus } from './values.ts';

/** The findings that reviewers have filed in a workspace's spaces. */
export interface FindingMethods {
  /** Lists them oldest first. */
  listFindings(spaceId: string, query?: PageQuery): Promise<Page<Finding>>;
  setFindingStatus(spaceId: string, id: string, status: FindingStatus): Promise<Finding>;
}
