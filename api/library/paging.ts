export { badCursor, idPage, pageLimit, pageOf } from '../../runtime/contract/schemas.ts';
