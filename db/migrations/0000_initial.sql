CREATE SCHEMA "runchart";
--> statement-breakpoint
CREATE TABLE "runchart"."agents" (
	"workspace" text NOT NULL,
	"id" text NOT NULL,
	"definition" text NOT NULL,
	CONSTRAINT "agents_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."teams" (
	"workspace" text NOT NULL,
	"id" text NOT NULL,
	"definition" text NOT NULL,
	CONSTRAINT "teams_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."code_files" (
	"workspace" text NOT NULL,
	"repo_id" text NOT NULL,
	"path" text NOT NULL,
	"stamp" text NOT NULL,
	"hash" text NOT NULL,
	"namespace" text,
	"outline" text NOT NULL,
	"symbols" integer NOT NULL,
	"edges" integer NOT NULL,
	"defines" text[] NOT NULL,
	"mentions" text[] NOT NULL,
	CONSTRAINT "code_files_workspace_repo_id_path_pk" PRIMARY KEY("workspace","repo_id","path")
);
--> statement-breakpoint
CREATE TABLE "runchart"."code_indexes" (
	"workspace" text NOT NULL,
	"repo_id" text NOT NULL,
	"revision" text NOT NULL,
	"format" integer NOT NULL,
	"manifests" text NOT NULL,
	CONSTRAINT "code_indexes_workspace_repo_id_pk" PRIMARY KEY("workspace","repo_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."journal" (
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"entries" text NOT NULL,
	CONSTRAINT "journal_workspace_run_id_seq_pk" PRIMARY KEY("workspace","run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "runchart"."logs" (
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"step" integer NOT NULL,
	"attempt" integer NOT NULL,
	"stream" text NOT NULL,
	"text" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "logs_workspace_run_id_seq_pk" PRIMARY KEY("workspace","run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "runchart"."inbox" (
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	"id" bigint GENERATED ALWAYS AS IDENTITY (sequence name "runchart"."inbox_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"message" text NOT NULL,
	"wants_reply" boolean DEFAULT false NOT NULL,
	"reply" text,
	"sent_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "inbox_workspace_run_id_id_pk" PRIMARY KEY("workspace","run_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_action_items" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"text" text NOT NULL,
	"origin" text,
	"kept" boolean NOT NULL,
	"owner" text,
	"done" boolean DEFAULT false NOT NULL,
	CONSTRAINT "meeting_action_items_workspace_meeting_id_id_pk" PRIMARY KEY("workspace","meeting_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_decisions" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"text" text NOT NULL,
	"origin" text,
	"kept" boolean NOT NULL,
	CONSTRAINT "meeting_decisions_workspace_meeting_id_id_pk" PRIMARY KEY("workspace","meeting_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_notes" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"summary" text NOT NULL,
	"enhanced_notes" text NOT NULL,
	CONSTRAINT "meeting_notes_workspace_meeting_id_pk" PRIMARY KEY("workspace","meeting_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_segments" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"key" uuid NOT NULL,
	"channel" text NOT NULL,
	"start_ms" integer NOT NULL,
	"end_ms" integer NOT NULL,
	"text" text NOT NULL,
	"arrival" bigint GENERATED ALWAYS AS IDENTITY (sequence name "runchart"."meeting_segments_arrival_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	CONSTRAINT "meeting_segments_workspace_meeting_id_key_pk" PRIMARY KEY("workspace","meeting_id","key")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_speakers" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"label" text NOT NULL,
	"name" text,
	"embedding" text,
	CONSTRAINT "meeting_speakers_workspace_meeting_id_label_pk" PRIMARY KEY("workspace","meeting_id","label")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meeting_turns" (
	"workspace" text NOT NULL,
	"meeting_id" uuid NOT NULL,
	"turns" text NOT NULL,
	CONSTRAINT "meeting_turns_workspace_meeting_id_pk" PRIMARY KEY("workspace","meeting_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."meetings" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"title" text NOT NULL,
	"user_notes" text NOT NULL,
	"summary_instructions" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"stopped_at" timestamp (3) with time zone,
	CONSTRAINT "meetings_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."voice_profiles" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"name" text NOT NULL,
	"embedding" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "voice_profiles_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."nodes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"lease_until" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "runchart"."orchestrations" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"ticket_id" uuid NOT NULL,
	"proposal" text NOT NULL,
	"status" text NOT NULL,
	"error" text,
	"failed_in" text,
	"approvals" text NOT NULL,
	"sub_ticket_ids" text NOT NULL,
	"run_id" uuid,
	"space_id" uuid,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "orchestrations_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."folder_locks" (
	"folder" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "runchart"."repos" (
	"workspace" text NOT NULL,
	"id" text NOT NULL,
	"path" text,
	"url" text,
	"full_name" text,
	CONSTRAINT "repos_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."worktrees" (
	"workspace" text NOT NULL,
	"space_id" uuid NOT NULL,
	"repo_id" text NOT NULL,
	"source" text NOT NULL,
	"ready" boolean NOT NULL,
	"unwanted" boolean NOT NULL,
	CONSTRAINT "worktrees_workspace_space_id_repo_id_pk" PRIMARY KEY("workspace","space_id","repo_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."findings" (
	"workspace" text NOT NULL,
	"space_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"key" text NOT NULL,
	"run_id" uuid NOT NULL,
	"step_id" text NOT NULL,
	"author" text NOT NULL,
	"type" text NOT NULL,
	"content" text NOT NULL,
	"priority" text NOT NULL,
	"confidence" double precision NOT NULL,
	"file" text,
	"line" integer,
	"status" text NOT NULL,
	"confirmed_by" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "findings_workspace_space_id_id_pk" PRIMARY KEY("workspace","space_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."sent_reviews" (
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	"key" text NOT NULL,
	"sent_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "sent_reviews_workspace_run_id_key_pk" PRIMARY KEY("workspace","run_id","key")
);
--> statement-breakpoint
CREATE TABLE "runchart"."runs" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"template_id" text NOT NULL,
	"template_version" integer NOT NULL,
	"parent_id" uuid,
	"root_id" uuid NOT NULL,
	"lineage" text NOT NULL,
	"dedup_key" text,
	"idempotency_key" text,
	"dry_run" boolean NOT NULL,
	"input" text NOT NULL,
	"bodies" text[] NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"version" integer NOT NULL,
	"owner" uuid,
	"wake_at" timestamp (3) with time zone,
	"seq" integer NOT NULL,
	"log_seq" integer NOT NULL,
	"checkpoint" text,
	"checkpoint_seq" integer NOT NULL,
	"status" text NOT NULL,
	"error" text,
	"warnings" text NOT NULL,
	"cost_cents" double precision NOT NULL,
	"tokens" double precision NOT NULL,
	"finished_at" timestamp (3) with time zone,
	CONSTRAINT "runs_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."skills" (
	"workspace" text NOT NULL,
	"slug" text NOT NULL,
	"description" text NOT NULL,
	"origin" text NOT NULL,
	"hash" text NOT NULL,
	"files" text NOT NULL,
	"verdict" text NOT NULL,
	"findings" text NOT NULL,
	"installed_at" timestamp (3) with time zone NOT NULL,
	"scanned_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "skills_workspace_slug_pk" PRIMARY KEY("workspace","slug")
);
--> statement-breakpoint
CREATE TABLE "runchart"."conversations" (
	"workspace" text NOT NULL,
	"space_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"title" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "conversations_workspace_space_id_id_pk" PRIMARY KEY("workspace","space_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."messages" (
	"workspace" text NOT NULL,
	"space_id" uuid NOT NULL,
	"id" uuid NOT NULL,
	"conversation_id" uuid,
	"key" text NOT NULL,
	"sender" text NOT NULL,
	"is_agent" boolean NOT NULL,
	"content" text NOT NULL,
	"run_id" uuid,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "messages_workspace_space_id_id_pk" PRIMARY KEY("workspace","space_id","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."space_runs" (
	"workspace" text NOT NULL,
	"space_id" uuid NOT NULL,
	"run_id" uuid NOT NULL,
	CONSTRAINT "space_runs_workspace_space_id_run_id_pk" PRIMARY KEY("workspace","space_id","run_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."spaces" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"key" text NOT NULL,
	"name" text NOT NULL,
	"mode" text NOT NULL,
	"hidden_run_id" uuid,
	"ticket_id" text,
	"repo_full_name" text,
	"pr_number" integer,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "spaces_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."tasks" (
	"workspace" text NOT NULL,
	"id" text NOT NULL,
	"run_id" uuid,
	"step_id" text,
	"attempt" integer,
	"parent_id" text,
	"assignee" text,
	"request" text,
	"status" text NOT NULL,
	"outcome" text,
	"undelivered" boolean DEFAULT false NOT NULL,
	"claimed_by" text,
	"token_hash" text,
	"refused_answers" integer DEFAULT 0 NOT NULL,
	"cost_cents" double precision DEFAULT 0 NOT NULL,
	"tokens" double precision DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"finished_at" timestamp (3) with time zone,
	CONSTRAINT "tasks_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."template_versions" (
	"workspace" text NOT NULL,
	"template_id" text NOT NULL,
	"version" integer NOT NULL,
	"definition" text NOT NULL,
	"chart" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "template_versions_workspace_template_id_version_pk" PRIMARY KEY("workspace","template_id","version")
);
--> statement-breakpoint
CREATE TABLE "runchart"."templates" (
	"workspace" text NOT NULL,
	"id" text NOT NULL,
	"version" integer NOT NULL,
	"enabled" boolean NOT NULL,
	"max_parallel_runs" integer,
	"source" text,
	"deleted" boolean DEFAULT false NOT NULL,
	"stamp" text,
	CONSTRAINT "templates_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."tickets" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"parent_id" uuid,
	"title" text NOT NULL,
	"body" text,
	"url" text,
	"repo_id" text,
	"assignee" text,
	"status" text NOT NULL,
	"error" text,
	"deliverable" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "tickets_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."tokens" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"name" text NOT NULL,
	"hash" text NOT NULL,
	"scopes" text[] NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."deliveries" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"trigger_id" uuid NOT NULL,
	"template_id" text,
	"type" text NOT NULL,
	"event" text,
	"key" text,
	"data" text,
	"start" text,
	"status" text NOT NULL,
	"reason" text,
	"run_id" uuid,
	"replay_of" uuid,
	"received_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "deliveries_workspace_id_pk" PRIMARY KEY("workspace","id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."outbox" (
	"workspace" text NOT NULL,
	"id" bigint GENERATED ALWAYS AS IDENTITY (sequence name "runchart"."outbox_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"type" text NOT NULL,
	"template_id" text NOT NULL,
	"depth" integer NOT NULL,
	"data" text NOT NULL,
	"waiters" text,
	CONSTRAINT "outbox_id_workspace_pk" PRIMARY KEY("id","workspace")
);
--> statement-breakpoint
CREATE TABLE "runchart"."triggers" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"template_id" text,
	"type" text NOT NULL,
	"config" text NOT NULL,
	"enabled" boolean NOT NULL,
	"problem" text,
	"token" text,
	"next_run_at" timestamp (3) with time zone,
	CONSTRAINT "triggers_workspace_id_pk" PRIMARY KEY("workspace","id"),
	CONSTRAINT "triggers_by_type" UNIQUE NULLS NOT DISTINCT("type","workspace","template_id")
);
--> statement-breakpoint
CREATE TABLE "runchart"."waits" (
	"workspace" text NOT NULL,
	"run_id" uuid NOT NULL,
	"step" integer NOT NULL,
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"since" integer NOT NULL,
	"match" text,
	CONSTRAINT "waits_workspace_run_id_step_kind_name_pk" PRIMARY KEY("workspace","run_id","step","kind","name")
);
--> statement-breakpoint
ALTER TABLE "runchart"."code_files" ADD CONSTRAINT "code_files_index" FOREIGN KEY ("workspace","repo_id") REFERENCES "runchart"."code_indexes"("workspace","repo_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_action_items" ADD CONSTRAINT "action_items_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_decisions" ADD CONSTRAINT "decisions_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_notes" ADD CONSTRAINT "notes_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_segments" ADD CONSTRAINT "segments_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_speakers" ADD CONSTRAINT "speakers_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."meeting_turns" ADD CONSTRAINT "turns_meeting" FOREIGN KEY ("workspace","meeting_id") REFERENCES "runchart"."meetings"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."orchestrations" ADD CONSTRAINT "orchestrations_ticket" FOREIGN KEY ("workspace","ticket_id") REFERENCES "runchart"."tickets"("workspace","id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."findings" ADD CONSTRAINT "findings_space" FOREIGN KEY ("workspace","space_id") REFERENCES "runchart"."spaces"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."sent_reviews" ADD CONSTRAINT "sent_reviews_run" FOREIGN KEY ("workspace","run_id") REFERENCES "runchart"."runs"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."conversations" ADD CONSTRAINT "conversations_space" FOREIGN KEY ("workspace","space_id") REFERENCES "runchart"."spaces"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."messages" ADD CONSTRAINT "messages_space" FOREIGN KEY ("workspace","space_id") REFERENCES "runchart"."spaces"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."space_runs" ADD CONSTRAINT "space_runs_run" FOREIGN KEY ("workspace","run_id") REFERENCES "runchart"."runs"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."spaces" ADD CONSTRAINT "spaces_hidden_run" FOREIGN KEY ("workspace","hidden_run_id") REFERENCES "runchart"."runs"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runchart"."tickets" ADD CONSTRAINT "tickets_parent" FOREIGN KEY ("workspace","parent_id") REFERENCES "runchart"."tickets"("workspace","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "code_files_by_definition" ON "runchart"."code_files" USING gin ("defines");--> statement-breakpoint
CREATE INDEX "code_files_by_mention" ON "runchart"."code_files" USING gin ("mentions");--> statement-breakpoint
CREATE INDEX "orchestrations_by_ticket" ON "runchart"."orchestrations" USING btree ("ticket_id","workspace");--> statement-breakpoint
CREATE INDEX "orchestrations_by_run" ON "runchart"."orchestrations" USING btree ("run_id") WHERE status not in ('completed', 'cancelled');--> statement-breakpoint
CREATE UNIQUE INDEX "findings_by_key" ON "runchart"."findings" USING btree ("key","workspace","space_id");--> statement-breakpoint
CREATE INDEX "runs_by_template" ON "runchart"."runs" USING btree ("template_id","workspace","id");--> statement-breakpoint
CREATE INDEX "runs_by_status" ON "runchart"."runs" USING btree ("status","workspace","id");--> statement-breakpoint
CREATE INDEX "runs_by_parent" ON "runchart"."runs" USING btree ("parent_id","workspace","id") WHERE parent_id is not null;--> statement-breakpoint
CREATE INDEX "runs_unfinished" ON "runchart"."runs" USING btree ("status","workspace","template_id","id") WHERE finished_at is null;--> statement-breakpoint
CREATE INDEX "runs_by_owner" ON "runchart"."runs" USING btree ("owner") WHERE owner is not null;--> statement-breakpoint
CREATE INDEX "runs_by_timer" ON "runchart"."runs" USING btree ("wake_at") WHERE wake_at is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "runs_dedup" ON "runchart"."runs" USING btree ("dedup_key","workspace","template_id") WHERE dedup_key is not null and finished_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "runs_idempotency" ON "runchart"."runs" USING btree ("idempotency_key","workspace","template_id") WHERE idempotency_key is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "messages_by_key" ON "runchart"."messages" USING btree ("key","workspace","space_id");--> statement-breakpoint
CREATE INDEX "space_runs_by_run" ON "runchart"."space_runs" USING btree ("run_id","workspace");--> statement-breakpoint
CREATE UNIQUE INDEX "spaces_by_key" ON "runchart"."spaces" USING btree ("key","workspace");--> statement-breakpoint
CREATE INDEX "spaces_by_hidden_run" ON "runchart"."spaces" USING btree ("hidden_run_id","workspace");--> statement-breakpoint
CREATE INDEX "tasks_by_run" ON "runchart"."tasks" USING btree ("run_id","workspace");--> statement-breakpoint
CREATE INDEX "tasks_open" ON "runchart"."tasks" USING btree ("workspace","id") WHERE status = 'open';--> statement-breakpoint
CREATE INDEX "tasks_by_parent" ON "runchart"."tasks" USING btree ("parent_id","workspace") WHERE parent_id is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "tasks_by_token" ON "runchart"."tasks" USING btree ("token_hash") WHERE token_hash is not null;--> statement-breakpoint
CREATE INDEX "tasks_undelivered" ON "runchart"."tasks" USING btree ("workspace","id") WHERE undelivered;--> statement-breakpoint
CREATE INDEX "tickets_by_parent" ON "runchart"."tickets" USING btree ("parent_id","workspace");--> statement-breakpoint
CREATE UNIQUE INDEX "tokens_by_hash" ON "runchart"."tokens" USING btree ("hash");--> statement-breakpoint
CREATE UNIQUE INDEX "tokens_by_name" ON "runchart"."tokens" USING btree ("workspace","name") WHERE revoked_at is null;--> statement-breakpoint
CREATE INDEX "deliveries_by_trigger" ON "runchart"."deliveries" USING btree ("trigger_id","workspace","id");--> statement-breakpoint
CREATE INDEX "deliveries_pending" ON "runchart"."deliveries" USING btree ("id") WHERE status = 'pending';--> statement-breakpoint
CREATE UNIQUE INDEX "deliveries_accepted" ON "runchart"."deliveries" USING btree ("key","trigger_id","workspace") WHERE key is not null and status in ('pending', 'dispatched');--> statement-breakpoint
CREATE INDEX "triggers_by_template" ON "runchart"."triggers" USING btree ("template_id","workspace");--> statement-breakpoint
CREATE UNIQUE INDEX "triggers_by_token" ON "runchart"."triggers" USING btree ("token") WHERE token is not null;--> statement-breakpoint
CREATE INDEX "triggers_by_time" ON "runchart"."triggers" USING btree ("next_run_at") WHERE next_run_at is not null;--> statement-breakpoint
CREATE INDEX "waits_by_name" ON "runchart"."waits" USING btree ("name","kind","workspace");--> statement-breakpoint
CREATE INDEX "waits_by_kind" ON "runchart"."waits" USING btree ("kind","workspace","run_id");