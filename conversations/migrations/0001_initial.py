import conversations.clock
import conversations.db.fields
import conversations.models.accounts
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("prefix", models.CharField(editable=False, max_length=16)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("scopes", conversations.db.fields.JSONField(default=list)),
                ("tools", conversations.db.fields.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "header_name",
                    models.CharField(
                        blank=True,
                        help_text="For a platform that can send the key in neither Authorization nor X-API-Key.",
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "(?i)\\A(?!(cookie|host|origin|content-.*|mcp-.*)\\Z)[a-z][a-z0-9-]*\\Z",
                                "Use letters, digits and dashes, such as X-Agent-Key, and no header that has another use.",
                            )
                        ],
                        verbose_name="other header",
                    ),
                ),
                (
                    "sees_all_callers",
                    models.BooleanField(
                        default=False,
                        help_text="Only for an internal line: whoever phones could ask for anyone's messages.",
                        verbose_name="sees every conversation during a call",
                    ),
                ),
                (
                    "organization_id",
                    models.CharField(
                        blank=True,
                        help_text="If set, every MCP tool call must come from this organization of a voice platform.",
                        max_length=200,
                        verbose_name="organization id",
                    ),
                ),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                (
                    "tools_listed_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="tools last listed"),
                ),
                (
                    "tools_listed_count",
                    models.PositiveSmallIntegerField(editable=False, null=True, verbose_name="tools seen"),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
            },
        ),
        migrations.CreateModel(
            name="CacheEntry",
            fields=[
                ("cache_key", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("value", models.TextField()),
                ("expires", models.DateTimeField(db_index=True)),
            ],
            options={
                "db_table": "conversations_cache",
            },
        ),
        migrations.CreateModel(
            name="Customer",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("phone", models.TextField(null=True)),
                ("phone_key", models.TextField(null=True)),
                ("user_id", models.TextField(null=True)),
                ("name", models.TextField(blank=True)),
                ("username", models.TextField(blank=True)),
                ("phone_seen_at", models.DateTimeField(null=True)),
                ("name_seen_at", models.DateTimeField(null=True)),
                ("phone_search", conversations.db.fields.DigitsField(blank=True)),
                ("name_search", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "customer",
                "verbose_name_plural": "customers",
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60, verbose_name="name")),
            ],
            options={
                "verbose_name": "label",
                "verbose_name_plural": "labels",
            },
        ),
        migrations.CreateModel(
            name="MetaApp",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        default=conversations.models.accounts.new_webhook_slug, editable=False, unique=True
                    ),
                ),
                ("sealed_secret", models.TextField(editable=False)),
                ("sealed_verify_token", models.TextField(editable=False)),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
            ],
            options={
                "verbose_name": "Meta app",
                "verbose_name_plural": "Meta apps",
            },
        ),
        migrations.CreateModel(
            name="WhatsAppAccount",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "phone_number_id",
                    models.CharField(max_length=64, unique=True, verbose_name="phone number id"),
                ),
                ("waba_id", models.CharField(db_index=True, max_length=64, verbose_name="WABA id")),
                ("sealed_access_token", models.TextField(editable=False)),
                ("display_phone_number", models.TextField(blank=True)),
                ("verified_name", models.TextField(blank=True)),
                ("quality_rating", models.TextField(blank=True)),
                (
                    "throughput",
                    models.PositiveIntegerField(
                        default=80,
                        help_text="Messages a second that Meta allows this number.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="throughput",
                    ),
                ),
                (
                    "daily_limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Customers a day outside the window. Empty for no limit.",
                        null=True,
                    ),
                ),
                ("daily_limit_at", models.DateTimeField(editable=False, null=True)),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                ("pause_reason", models.TextField(blank=True)),
                ("pause_alert_due_at", models.DateTimeField(editable=False, null=True)),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                ("wait_until", models.DateTimeField(blank=True, null=True)),
                ("troubled_sends", models.PositiveIntegerField(default=0)),
                ("notice", models.TextField(blank=True)),
                ("notice_at", models.DateTimeField(blank=True, null=True)),
                ("templates_synced_at", models.DateTimeField(blank=True, null=True)),
                ("templates_sync_due_at", models.DateTimeField(default=conversations.clock.now)),
                ("last_webhook_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
                (
                    "app",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="accounts",
                        to="conversations.metaapp",
                    ),
                ),
            ],
            options={
                "verbose_name": "WhatsApp number",
                "verbose_name_plural": "WhatsApp numbers",
            },
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("waba_id", models.CharField(max_length=64, verbose_name="WABA id")),
                ("meta_id", models.TextField(blank=True, verbose_name="id at Meta")),
                ("name", models.CharField(max_length=512, verbose_name="name")),
                ("language", models.CharField(max_length=32, verbose_name="language")),
                ("status", models.CharField(max_length=64, verbose_name="status")),
                ("category", models.CharField(max_length=64, verbose_name="category")),
                ("components", conversations.db.fields.JSONField(default=list)),
                ("quality", models.TextField(blank=True)),
                ("rejection_reason", models.TextField(blank=True)),
                ("status_at", models.DateTimeField(default=conversations.clock.now)),
            ],
            options={
                "verbose_name": "template",
                "verbose_name_plural": "templates",
            },
        ),
        migrations.CreateModel(
            name="Tenant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Names the tenant on the command line.",
                        unique=True,
                        verbose_name="short name",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "country",
                    models.CharField(
                        blank=True,
                        help_text="Two letters, such as EC. Phones typed without + are read in it.",
                        max_length=2,
                        verbose_name="country",
                    ),
                ),
                ("time_zone", models.CharField(default="UTC", max_length=64, verbose_name="time zone")),
                (
                    "human_hold_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="Agents may reply again after this long with no staff action.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10080),
                        ],
                        verbose_name="minutes that staff keep a conversation",
                    ),
                ),
                (
                    "ai_wait_minutes",
                    models.PositiveIntegerField(
                        default=5,
                        help_text="A conversation needs a person once an agent has left it waiting this long.",
                        validators=[django.core.validators.MaxValueValidator(10080)],
                        verbose_name="minutes to wait for an agent",
                    ),
                ),
                (
                    "stop_words",
                    models.CharField(
                        blank=True,
                        default="BAJA, STOP, SAIR",
                        help_text="Separated by commas. A message that is only one of these opts the customer out.",
                        max_length=500,
                        verbose_name="stop words",
                    ),
                ),
                (
                    "start_words",
                    models.CharField(
                        blank=True,
                        default="ALTA, START",
                        help_text="Separated by commas. A message that is only one of these opts them back in.",
                        max_length=500,
                        verbose_name="start words",
                    ),
                ),
                (
                    "send_read_receipts",
                    models.BooleanField(
                        default=True,
                        help_text="Customers see blue ticks once staff have opened their message.",
                        verbose_name="send read receipts",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Older messages and their files are deleted for good, and leave the reports. Empty keeps all.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(30)],
                        verbose_name="days to keep messages",
                    ),
                ),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
            ],
            options={
                "verbose_name": "tenant",
                "verbose_name_plural": "tenants",
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("name", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("counter", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="WorkerHeartbeat",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                ("email", models.EmailField(max_length=254, unique=True, verbose_name="email")),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="name")),
                (
                    "language",
                    models.CharField(
                        blank=True, choices=[("es", "Español"), ("en", "English")], max_length=8
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(blank=True, help_text="Empty for the tenant's.", max_length=64),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="may sign in")),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
                (
                    "password_set_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "sign-in account",
                "verbose_name_plural": "sign-in accounts",
            },
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("importing", "Reading the file"),
                            ("draft", "Draft"),
                            ("scheduled", "Scheduled"),
                            ("running", "Sending"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="importing",
                        max_length=16,
                    ),
                ),
                ("sheet", models.TextField(blank=True)),
                ("headings", conversations.db.fields.JSONField(default=list)),
                ("phone_column", models.PositiveIntegerField(null=True)),
                ("sources", conversations.db.fields.JSONField(default=list)),
                ("recipient_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=conversations.clock.now)),
                ("starts_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("look_at", models.DateTimeField(null=True)),
                (
                    "waiting_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("throughput", "Throughput"),
                            ("daily_limit", "Daily Limit"),
                            ("number", "Number"),
                            ("template", "Template"),
                        ],
                        max_length=16,
                    ),
                ),
                ("daily_used", models.PositiveIntegerField(default=0)),
                ("daily_counted_at", models.DateTimeField(null=True)),
                (
                    "api_key",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="conversations.apikey",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.template",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="campaigns",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=conversations.clock.now)),
                ("updated_at", models.DateTimeField()),
                ("recency", models.BigIntegerField(default=0)),
                ("last_position", models.BigIntegerField(default=0)),
                ("last_customer_position", models.BigIntegerField(default=0)),
                ("resolved_position", models.BigIntegerField(default=0)),
                ("last_customer_at", models.DateTimeField(null=True)),
                ("app_replied_at", models.DateTimeField(null=True)),
                ("awaiting_since", models.DateTimeField(null=True)),
                ("unread_count", models.PositiveIntegerField(default=0)),
                ("with_ai", models.BooleanField(default=False)),
                ("human_until", models.DateTimeField(null=True)),
                ("taken_at", models.DateTimeField(null=True)),
                ("handoff_at", models.DateTimeField(null=True)),
                ("opened_at", models.DateTimeField(null=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "assignee",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "customer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversation",
                        to="conversations.customer",
                    ),
                ),
                ("labels", models.ManyToManyField(related_name="conversations", to="conversations.label")),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MergedConversation",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="merged",
                        to="conversations.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SendingLease",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="lease",
                        serialize=False,
                        to="conversations.whatsappaccount",
                    ),
                ),
                ("holder", models.UUIDField(null=True)),
                ("taken_at", models.DateTimeField(default=conversations.clock.now)),
                ("expires_at", models.DateTimeField(default=conversations.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="ReadReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("wamid", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MediaFile",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("media_id", models.TextField()),
                ("mime_type", models.TextField(blank=True)),
                ("filename", models.TextField(blank=True)),
                ("sha256", models.TextField(blank=True)),
                ("size", models.BigIntegerField(null=True)),
                ("file", models.FileField(blank=True, max_length=200, upload_to="")),
                ("copy_due_at", models.DateTimeField(null=True)),
                ("copy_tries", models.PositiveIntegerField(default=0)),
                ("discarded", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=conversations.clock.now)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="customer",
            name="account",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="conversations.whatsappaccount",
            ),
        ),
        migrations.AddField(
            model_name="whatsappaccount",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="accounts",
                to="conversations.tenant",
            ),
        ),
        migrations.AddField(
            model_name="template",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="templates",
                to="conversations.tenant",
            ),
        ),
        migrations.CreateModel(
            name="SavedReply",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "shortcut",
                    models.SlugField(
                        allow_unicode=True, db_index=False, max_length=40, verbose_name="shortcut"
                    ),
                ),
                (
                    "text",
                    models.TextField(
                        help_text="{name} becomes the customer's first name.",
                        max_length=4096,
                        verbose_name="text",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="saved_replies",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "saved reply",
                "verbose_name_plural": "saved replies",
            },
        ),
        migrations.CreateModel(
            name="PriceRate",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "category",
                    models.SlugField(
                        db_index=False,
                        help_text="As Meta's receipts name it: marketing, utility, authentication, service…",
                        verbose_name="category",
                    ),
                ),
                (
                    "calling_code",
                    models.CharField(
                        blank=True,
                        help_text="How the customers' phones start, such as 593. Empty for all other countries.",
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]*\\Z", "Digits only, with no +."
                            )
                        ],
                        verbose_name="calling code",
                    ),
                ),
                (
                    "price",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="price of a message",
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        default="USD",
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z]{3}\\Z", "Three capital letters, such as USD."
                            )
                        ],
                        verbose_name="currency",
                    ),
                ),
                (
                    "valid_from",
                    models.DateField(
                        help_text="It holds until a later rate replaces it.", verbose_name="valid from"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "price rate",
                "verbose_name_plural": "price rates",
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "direction",
                    models.CharField(
                        choices=[("inbound", "Inbound"), ("outbound", "Outbound"), ("internal", "Internal")],
                        max_length=8,
                    ),
                ),
                ("message_type", models.TextField()),
                ("payload", conversations.db.fields.JSONField(default=dict)),
                ("occurred_at", models.DateTimeField()),
                ("position", models.BigIntegerField()),
                ("in_history", models.BooleanField(default=True)),
                ("needs_reply", models.BooleanField(default=False)),
                ("wamid", models.TextField(null=True)),
                ("quoted_wamid", models.TextField(null=True)),
                (
                    "author",
                    models.CharField(
                        blank=True,
                        choices=[("human", "Human"), ("ai", "Ai"), ("api", "Api"), ("campaign", "Campaign")],
                        max_length=8,
                    ),
                ),
                ("search_text", models.TextField(blank=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="messages",
                        to="conversations.mediafile",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("staff", "Staff"), ("supervisor", "Supervisor"), ("admin", "Admin")],
                        default="staff",
                        max_length=16,
                        verbose_name="role",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
            },
        ),
        migrations.CreateModel(
            name="MarketingConsent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.TextField()),
                ("opted_out", models.BooleanField()),
                ("changed_at", models.DateTimeField()),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="label",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="labels",
                to="conversations.tenant",
            ),
        ),
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("answer", conversations.db.fields.JSONField()),
                ("created_at", models.DateTimeField(db_index=True, default=conversations.clock.now)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EventEndpoint",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("url", models.CharField(max_length=2000, verbose_name="URL")),
                ("description", models.CharField(blank=True, max_length=200, verbose_name="description")),
                ("types", conversations.db.fields.JSONField(blank=True, default=list)),
                ("sealed_secret", models.TextField(editable=False)),
                ("created_at", models.DateTimeField(default=conversations.clock.now, editable=False)),
                ("failing_since", models.DateTimeField(editable=False, null=True)),
                ("last_error", models.TextField(blank=True, editable=False)),
                ("unanswered_posts", models.PositiveIntegerField(default=0, editable=False)),
                ("wait_until", models.DateTimeField(editable=False, null=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="event_endpoints",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "event endpoint",
                "verbose_name_plural": "event endpoints",
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("type", models.CharField(max_length=32)),
                ("conversation_id", models.UUIDField(null=True)),
                ("data", conversations.db.fields.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=conversations.clock.now)),
                ("sequence", models.BigIntegerField(null=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="customer",
            name="tenant",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="conversations.tenant",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=conversations.clock.now, verbose_name="time")),
                ("actor", models.TextField(blank=True, verbose_name="who")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("signed_in", "Signed in"),
                            ("sign_in_failed", "Failed to sign in"),
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("deleted", "Deleted"),
                            ("revoked", "Revoked"),
                            ("rotated", "Rotated"),
                            ("connected", "Connected"),
                            ("token_replaced", "Replaced the token"),
                            ("resumed", "Resumed sending"),
                            ("replayed", "Replayed"),
                            ("exported", "Exported"),
                            ("erased", "Erased"),
                        ],
                        max_length=32,
                        verbose_name="action",
                    ),
                ),
                ("target_type", models.CharField(blank=True, max_length=64)),
                ("target_id", models.CharField(blank=True, db_index=True, max_length=64)),
                ("target_name", models.TextField(blank=True)),
                ("detail", models.TextField(blank=True, verbose_name="detail")),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="conversations.tenant",
                        verbose_name="tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit trail",
            },
        ),
        migrations.AddField(
            model_name="apikey",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="api_keys",
                to="conversations.tenant",
            ),
        ),
        migrations.CreateModel(
            name="ToolCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(max_length=40, verbose_name="tool")),
                ("outcome", models.CharField(max_length=40, verbose_name="outcome")),
                ("called_at", models.DateTimeField(verbose_name="time")),
                (
                    "key",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="conversations.apikey",
                    ),
                ),
            ],
            options={
                "ordering": ["-called_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="Typing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", models.DateTimeField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="typing",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UnappliedWebhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("body", models.BinaryField()),
                ("reason", models.TextField(verbose_name="reason")),
                ("received_at", models.DateTimeField(verbose_name="received")),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.metaapp",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "unapplied webhook",
                "verbose_name_plural": "unapplied webhooks",
            },
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("wamid", models.TextField()),
                ("target_wamid", models.TextField()),
                ("payload", conversations.db.fields.JSONField(null=True)),
                ("occurred_at", models.DateTimeField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="amendments",
                        to="conversations.conversation",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["target_wamid"], name="amendment_target")],
            },
        ),
        migrations.CreateModel(
            name="EventDelivery",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
                ("is_urgent", models.BooleanField(default=False)),
                ("attempt_count", models.PositiveIntegerField(default=0)),
                ("last_attempt_at", models.DateTimeField(null=True)),
                ("last_error", models.TextField(blank=True)),
                (
                    "event",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="conversations.event",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="conversations.eventendpoint",
                    ),
                ),
            ],
            options={
                "verbose_name": "event delivery",
                "verbose_name_plural": "event deliveries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["endpoint", "is_urgent", "due_at"],
                        name="delivery_queue",
                    ),
                    models.Index(fields=["endpoint", "-id"], name="delivery_list"),
                    models.Index(
                        condition=models.Q(("status", "failed")),
                        fields=["endpoint", "-id"],
                        name="delivery_failed",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("event", "endpoint"), name="one_delivery")],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "message",
                    models.OneToOneField(
                        db_column="id",
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="notification",
                        serialize=False,
                        to="conversations.message",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("reply", "Reply"),
                            ("notification", "Notification"),
                            ("campaign", "Campaign"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("held", "Held"),
                            ("cancelled", "Cancelled"),
                            ("pending", "Pending"),
                            ("unknown", "Unknown"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("delivered", "Delivered"),
                            ("read", "Read"),
                        ],
                        max_length=16,
                    ),
                ),
                ("call_sid", models.TextField(blank=True)),
                ("agent_id", models.TextField(blank=True)),
                ("content", conversations.db.fields.JSONField()),
                ("fallback", conversations.db.fields.JSONField(null=True)),
                ("fallback_used", models.BooleanField(default=False)),
                ("send_when_reopened", models.BooleanField(default=False)),
                ("window_refused_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=conversations.clock.now)),
                ("due_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
                ("queued", models.BooleanField(default=False)),
                ("priority", models.SmallIntegerField(default=0)),
                ("position", models.BigIntegerField(default=0)),
                ("not_before", models.DateTimeField(default=conversations.clock.now)),
                ("call_deadline", models.DateTimeField(null=True)),
                ("attempt_id", models.UUIDField(null=True)),
                ("attempt_count", models.PositiveIntegerField(default=0)),
                ("retries", models.PositiveIntegerField(default=0)),
                ("error_code", models.TextField(blank=True)),
                ("error_meta_code", models.BigIntegerField(null=True)),
                ("error_detail", models.TextField(blank=True)),
                ("billed", models.PositiveSmallIntegerField(default=0)),
                ("pricing_category", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
                (
                    "api_key",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="conversations.apikey",
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="conversations.campaign",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="conversations.template",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CampaignRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("cells", conversations.db.fields.JSONField()),
                ("hidden", models.BooleanField(default=False)),
                ("shifted", models.BooleanField(default=False)),
                ("phone", models.TextField(blank=True)),
                ("phone_key", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("refused", "Refused"),
                            ("invalid", "Invalid"),
                            ("repeated", "Repeated"),
                            ("opted_out", "Opted Out"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="conversations.campaign",
                    ),
                ),
                (
                    "notification",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.notification",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("held", "Held"),
                            ("cancelled", "Cancelled"),
                            ("pending", "Pending"),
                            ("unknown", "Unknown"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("delivered", "Delivered"),
                            ("read", "Read"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("wamid", models.TextField(null=True)),
                ("started_at", models.DateTimeField(default=conversations.clock.now)),
                ("error_code", models.TextField(blank=True)),
                ("error_meta_code", models.BigIntegerField(null=True)),
                ("error_detail", models.TextField(blank=True)),
                ("billable", models.BooleanField(null=True)),
                ("pricing_category", models.TextField(blank=True)),
                (
                    "notification",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="conversations.notification",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CustomerAlias",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=conversations.clock.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("value", models.TextField()),
                ("retired_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.whatsappaccount",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("value", "account"), name="one_alias")],
            },
        ),
        migrations.CreateModel(
            name="StoredWebhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("body", models.BinaryField()),
                ("size", models.PositiveIntegerField()),
                ("only_receipts", models.BooleanField(default=False)),
                ("received_at", models.DateTimeField(default=conversations.clock.now)),
                ("not_before", models.DateTimeField(null=True)),
                (
                    "app",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="conversations.metaapp",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["only_receipts", "id"], name="webhook_queue")],
            },
        ),
        migrations.AddConstraint(
            model_name="template",
            constraint=models.UniqueConstraint(
                fields=("tenant", "name", "language", "waba_id"), name="one_template"
            ),
        ),
        migrations.AddConstraint(
            model_name="savedreply",
            constraint=models.UniqueConstraint(fields=("tenant", "shortcut"), name="one_saved_reply"),
        ),
        migrations.AddConstraint(
            model_name="pricerate",
            constraint=models.UniqueConstraint(
                fields=("tenant", "category", "calling_code", "valid_from"), name="one_rate"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "-occurred_at", "-position"], name="message_thread"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["tenant", "occurred_at"], name="message_reports"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("media__isnull", False)), fields=["media"], name="message_media"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("wamid__isnull", False)),
                fields=("wamid", "account"),
                name="one_message_per_wamid",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(("direction", "internal"), ("in_history", True), _negated=True),
                name="internal_stays_private",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("tenant", "user"), name="one_membership"),
        ),
        migrations.AddIndex(
            model_name="mediafile",
            index=models.Index(fields=["media_id"], name="media_by_meta_id"),
        ),
        migrations.AddIndex(
            model_name="mediafile",
            index=models.Index(
                condition=models.Q(("copy_due_at__isnull", False)),
                fields=["copy_due_at"],
                name="media_to_copy",
            ),
        ),
        migrations.AddIndex(
            model_name="mediafile",
            index=models.Index(
                condition=models.Q(("discarded", True)), fields=["id"], name="media_discarded"
            ),
        ),
        migrations.AddConstraint(
            model_name="marketingconsent",
            constraint=models.UniqueConstraint(fields=("address", "tenant"), name="one_consent"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_label"),
        ),
        migrations.AddConstraint(
            model_name="idempotencykey",
            constraint=models.UniqueConstraint(fields=("key", "tenant"), name="one_idempotency_key"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(condition=models.Q(("type", "changed")), fields=["id"], name="event_changed"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("type", "message.received")),
                fields=["conversation_id"],
                name="event_received",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("sequence__isnull", True)), fields=["id"], name="event_unnumbered"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("sequence__isnull", False)),
                fields=["tenant", "sequence"],
                name="event_feed",
            ),
        ),
        migrations.AddConstraint(
            model_name="customer",
            constraint=models.UniqueConstraint(fields=("phone_key", "account"), name="one_phone_holder"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["tenant", "-recency", "-id"], name="conversation_list"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("awaiting_since__isnull", False)),
                fields=["tenant", "-recency", "-id"],
                name="conversation_awaiting",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                models.F("tenant"),
                django.db.models.functions.comparison.Coalesce("awaiting_since", "handoff_at"),
                models.F("id"),
                condition=models.Q(
                    ("awaiting_since__isnull", False), ("handoff_at__isnull", False), _connector="OR"
                ),
                name="conversation_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("assignee", None), ("opened_at__isnull", False), ("with_ai", False)),
                fields=["tenant", "-recency", "-id"],
                name="conversation_unassigned",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("with_ai", True)),
                fields=["tenant", "-recency", "-id"],
                name="conversation_with_ai",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("resolved_at__isnull", False)),
                fields=["tenant", "-recency", "-id"],
                name="conversation_resolved",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("assignee__isnull", False), ("resolved_at", None)),
                fields=["tenant", "assignee", "-recency", "-id"],
                name="conversation_assigned",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("opened_at__isnull", False)),
                fields=["tenant", "last_customer_at", "id"],
                name="conversation_closing",
            ),
        ),
        migrations.AddIndex(
            model_name="campaign",
            index=models.Index(
                condition=models.Q(("look_at__isnull", False)), fields=["look_at"], name="campaign_due"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["tenant", "-id"], name="audit_trail"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("queued", True)), fields=["account", "priority", "position"], name="queue"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["conversation", "position"],
                name="queue_order",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["conversation", "position"], name="notification_thread"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("status", "scheduled")), fields=["due_at"], name="notification_scheduled"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("status", "held")), fields=["conversation"], name="notification_held"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(
                    models.Q(("status", "failed"), ("status", "unknown"), _connector="OR"),
                    models.Q(("kind", "campaign"), _negated=True),
                ),
                fields=["tenant", "-position"],
                name="notification_troubled",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["tenant", "-created_at"], name="notification_list"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["tenant", "kind", "-created_at"], name="notification_kind"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(
                    ("status", "failed"),
                    ("status", "unknown"),
                    ("status", "sent"),
                    ("status", "scheduled"),
                    ("status", "held"),
                    ("status", "cancelled"),
                    _connector="OR",
                ),
                fields=["tenant", "status", "-created_at"],
                name="notification_rare_status",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("campaign__isnull", False)),
                fields=["campaign", "status"],
                name="campaign_progress",
            ),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("queued", True), ("status", "pending")),
                    models.Q(("queued", False), models.Q(("status", "pending"), _negated=True)),
                    _connector="OR",
                ),
                name="queued_when_pending",
            ),
        ),
        migrations.AddIndex(
            model_name="campaignrow",
            index=models.Index(fields=["campaign", "state", "number"], name="campaign_row_state"),
        ),
        migrations.AddIndex(
            model_name="campaignrow",
            index=models.Index(fields=["phone_key"], name="campaign_row_erasure"),
        ),
        migrations.AddIndex(
            model_name="campaignrow",
            index=models.Index(
                condition=models.Q(("notification__isnull", False)),
                fields=["notification"],
                name="campaign_row_sent",
            ),
        ),
        migrations.AddConstraint(
            model_name="campaignrow",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="one_campaign_row"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("wamid__isnull", False)), fields=["wamid"], name="attempt_wamid"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(
                    ("billable__isnull", True),
                    models.Q(("status", "failed"), ("status", "unknown"), _connector="OR"),
                ),
                fields=["id"],
                name="attempt_fruitless",
            ),
        ),
    ]
