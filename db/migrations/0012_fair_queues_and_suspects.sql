CREATE TABLE "runchart"."suspects" (
	"workspace" text NOT NULL,
	"name" text NOT NULL,
	"progress" integer NOT NULL,
	"node" uuid,
	"deaths" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "suspects_workspace_name_pk" PRIMARY KEY("workspace","name")
);
--> statement-breakpoint
DROP INDEX "runchart"."notices_due";--> statement-breakpoint
DROP INDEX "runchart"."runs_by_owner";--> statement-breakpoint
DROP INDEX "runchart"."deliveries_pending";--> statement-breakpoint
ALTER TABLE "runchart"."runs" ADD COLUMN "set_aside_seq" integer;--> statement-breakpoint
ALTER TABLE "runchart"."outbox" ADD COLUMN "set_aside_as" uuid;--> statement-breakpoint
CREATE INDEX "runs_by_workspace_timer" ON "runchart"."runs" USING btree ("workspace","wake_at") WHERE wake_at is not null;--> statement-breakpoint
CREATE INDEX "outbox_pending" ON "runchart"."outbox" USING btree ("workspace","id") WHERE set_aside_as is null;--> statement-breakpoint
CREATE INDEX "notices_due" ON "runchart"."notices" USING btree ("url_env","workspace","due_at","id");--> statement-breakpoint
CREATE INDEX "runs_by_owner" ON "runchart"."runs" USING btree ("owner","workspace","id") WHERE owner is not null;--> statement-breakpoint
CREATE INDEX "deliveries_pending" ON "runchart"."deliveries" USING btree ("workspace","id") WHERE status = 'pending';