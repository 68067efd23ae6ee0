ALTER TABLE "runchart"."triggers" DROP CONSTRAINT "triggers_by_type";--> statement-breakpoint
ALTER TABLE "runchart"."runs" ADD COLUMN "concurrency_key" text;--> statement-breakpoint
ALTER TABLE "runchart"."runs" ADD COLUMN "key_wait" text;--> statement-breakpoint
ALTER TABLE "runchart"."templates" ADD COLUMN "retention_days" double precision;--> statement-breakpoint
ALTER TABLE "runchart"."triggers" ADD COLUMN "entry_id" text;--> statement-breakpoint
CREATE INDEX "runs_admissible" ON "runchart"."runs" USING btree ("workspace","template_id","id") WHERE status = 'queued' and key_wait is null;--> statement-breakpoint
CREATE INDEX "runs_by_key" ON "runchart"."runs" USING btree ("concurrency_key","workspace","key_wait","id") WHERE concurrency_key is not null and finished_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "runs_key_holder" ON "runchart"."runs" USING btree ("concurrency_key","workspace") WHERE concurrency_key is not null and key_wait is null and finished_at is null;--> statement-breakpoint
ALTER TABLE "runchart"."triggers" ADD CONSTRAINT "triggers_by_type" UNIQUE NULLS NOT DISTINCT("type","workspace","template_id","entry_id");