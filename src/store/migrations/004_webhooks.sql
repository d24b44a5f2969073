-- Tenants take turns at webhooks too.
ALTER TABLE outbox ADD COLUMN event_tenant TEXT NOT NULL DEFAULT '';
UPDATE outbox SET event_tenant = (SELECT tenant FROM jobs WHERE id = job) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_due_of_tenant ON outbox (event_tenant, due_at) WHERE due_at IS NOT NULL;

-- A secret that was replaced goes on signing for a while.
CREATE TABLE replaced_webhook_secrets (secret TEXT PRIMARY KEY, tenant TEXT NOT NULL, signs_until BIGINT NOT NULL);
