CREATE TABLE "runchart"."artifacts" (
	"workspace" text NOT NULL,
	"upload_id" uuid NOT NULL,
	"position" integer NOT NULL,
	"path" text NOT NULL,
	"bytes" bigint NOT NULL,
	"sha256" text NOT NULL,
	"mode" integer NOT NULL,
	CONSTRAINT "artifacts_workspace_upload_id_position_pk" PRIMARY KEY("workspace","upload_id","position")
);
--> statement-breakpoint
CREATE TABLE "runchart"."uploads" (
	"workspace" text NOT NULL,
	"id" uuid NOT NULL,
	"run_id" uuid NOT NULL,
	"writer" text,
	"location" text NOT NULL,
	"is_released" boolean DEFAULT false NOT NULL,
	CONSTRAINT "uploads_workspace_id_run_id_pk" PRIMARY KEY("workspace","id","run_id")
);
--> statement-breakpoint
CREATE INDEX "uploads_of_run" ON "runchart"."uploads" USING btree ("workspace","run_id");--> statement-breakpoint
CREATE INDEX "uploads_released" ON "runchart"."uploads" USING btree ("id") WHERE is_released;