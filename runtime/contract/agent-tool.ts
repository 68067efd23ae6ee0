import type { z } from 'zod';

/** The open task whose token a tool was called with. A tool reaches nothing that this does not name. */
export interface ToolCaller {
  workspace: string;
  taskId: string;
  agentId: string;
  runId: string;
  stepId: string;
  /** The space that the step joined, which may be the run's hidden conversation. */
  spaceId: string;
}

export interface AgentTool<Input = unknown> {
  /** This tells the model what the tool does, and when to call it. */
  description: string;
  input: z.ZodObject & z.ZodType<Input>;
  /** Gives text or JSON for the agent. The message of a `RunchartError` reaches the agent as the tool's error. */
  handle(input: Input, caller: ToolCaller): Promise<unknown>;
}

/** Declares a tool, whose input is typed in `handle`. */
export function defineTool<Input>(tool: AgentTool<Input>): AgentTool {
  return tool;
}

/** The engine itself offers these tools, so no plugin may take their names. */
export const taskToolNames = ['list_tasks', 'claim_task', 'get_task', 'submit_output', 'report_usage', 'delegate_task'];
