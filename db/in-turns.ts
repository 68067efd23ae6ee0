// Builds the queries that read a queue so that no workspace waits behind another's backlog.

/**
 * Selects the distinct values of a column, as `value`, among the rows that meet a condition. It jumps through an index
 * from each value to the next, so its cost does not depend on how many rows have each.
 *
 * The last filter drops only the null that ends the search, but its form makes the planner expect one value and not a
 * hundred. Otherwise the estimate of a query that goes through the values passes `jit_above_cost`, and PostgreSQL
 * spends a second on compiling it each time that it runs.
 */
export function distinctValues(table: string, column: string, condition: string): string {
  const first = (above: string): string =>
    `(select ${column} from runchart.${table} where ${condition} and ${above} order by ${column} limit 1)`;
  return `(with recursive found (value) as (
      select ${first('true')}
      union all select ${first(`${column} > found.value`)} from found where value is not null)
    select value from found where (value is null)::integer = 0)`;
}

/**
 * Selects up to `limit` rows: the first of each workspace, then the second of each, and so on. `rows` is the query for
 * the queue of the workspace `w.value`, which `order` sorts. Each row gets its `place` in that queue.
 */
export function inTurns(query: { workspaces: string; rows: string; order: string; limit: string }): string {
  const { workspaces, rows, order, limit } = query;
  return `(select queued.*, row_number() over (partition by w.value order by ${order})::integer as place
    from ${workspaces} w, lateral (${rows} order by ${order} limit ${limit}) queued
    order by place, ${order} limit ${limit})`;
}
