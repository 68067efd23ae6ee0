ALTER TABLE "runchart"."logs" ADD COLUMN "frame" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "runchart"."waits" ADD COLUMN "frame" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "runchart"."waits" DROP CONSTRAINT "waits_workspace_run_id_step_kind_name_pk";--> statement-breakpoint
ALTER TABLE "runchart"."waits" ADD CONSTRAINT "waits_workspace_run_id_step_kind_name_frame_pk" PRIMARY KEY("workspace","run_id","step","kind","name","frame");
