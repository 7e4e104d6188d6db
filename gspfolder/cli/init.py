"""gspfolder init: from an address to a running service, showing everything before it is done."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gspfolder.account.errors import as_error
from gspfolder.account.job import Job
from gspfolder.cli.context import YesOption, flag, invocation, option
from gspfolder.cli.login import store_secret
from gspfolder.cli.model import model
from gspfolder.cli.output import count, progress, say, tell
from gspfolder.cli.plan import dry_cycle
from gspfolder.config import parse_age
from gspfolder.daemon import systemd
from gspfolder.errors import GspfolderError, SignInRefused, UsageError

WORTH_OFFERING = 0.1  # the share of mail that the owner's own folders must be able to take

_PERIODS = ("daily", "weekly", "off")
Text = str | None
Texts = list[str] | None


def init(
    ctx: typer.Context,
    address: Annotated[Text, option("TEXT", "Your mail address.")] = None,
    account: Annotated[Text, option("NAME", "What to call the account.")] = None,
    host: Annotated[Text, option("TEXT", "The IMAP server, if it is not a known one.")] = None,
    port: Annotated[int | None, option("N", "Its port, if not the usual one.")] = None,
    security: Annotated[Text, option("KIND", "tls, starttls or none.")] = None,
    username: Annotated[Text, option("TEXT", "If it is not the address.")] = None,
    ca_file: Annotated[Path | None, option("FILE", "A private CA's certificate.")] = None,
    command: Annotated[Text, option("CMD", "It prints the password.", "--password-command")] = None,
    client_id: Annotated[Text, option("ID", "Sign in with this OAuth app.")] = None,
    use_folders: Annotated[Texts, option("GLOB", "File into these folders of yours too.")] = None,
    rename: Annotated[Texts, option("OLD=NEW", "Rename a section or folder.")] = None,
    reject: Annotated[Texts, option("NAME", "Leave its mail in the inbox.")] = None,
    merge: Annotated[Texts, option("A=B", "File folder A's mail into B.")] = None,
    digest: Annotated[Text, option("WHEN", "Get a digest: daily, weekly or off.")] = None,
    archive_after: Annotated[Text, option("AGE", "Archive read mail that has no folder, as in 30d.")] = None,
    service: Annotated[bool, flag("--service", "Install and start the systemd unit.")] = False,
    no_model: Annotated[bool, flag("--no-model", "Do not fetch the language model.")] = False,
    yes: YesOption = False,
) -> None:
    """Set up an account, step by step.

    Nothing in your mailbox changes until the service starts or you call `gspfolder run`. With --yes it
    asks nothing, and reads the password from a pipe. --use-folders, --rename, --reject and --merge can
    be repeated.
    """
    from gspfolder.cli import config_edit, init_account, init_folders

    if digest and (digest := digest.strip().casefold()) not in _PERIODS:
        raise UsageError(f'The digest is daily, weekly or off, not "{digest}".')
    if archive_after and (mistake := _mistake_in(archive_after)):
        raise UsageError(f"--archive-after: {mistake}.")
    path = invocation(ctx).config_path()
    given = init_account.Given(address, account, host, port, security, username, ca_file, command, client_id)
    job, text = init_account.choose(path, given, ask=not yes)
    if text is not None:
        _sign_in(job, tries=1 if yes else 3)
        config_edit.save(path, text)
        say(f"Saved the account in {path}.")
    if not no_model:
        try:
            model(ctx)
        except Exception as error:
            tell(f"{as_error(error)} Going on with the built-in words.")
    if globs := use_folders or _offer_own_folders(job, ask=not yes):
        config_edit.save(path, config_edit.with_setting(path, job.name, "use_folders", globs))
        job = init_account.job_in(path, job.name)
    dry_cycle(ctx, job)
    init_folders.review(job, rename or [], merge or [], reject or [], ask=not yes)
    if digest := digest or _offer_digest(job, ask=not yes):
        config_edit.save(path, config_edit.with_setting(path, job.name, "digest", digest))
    if age := archive_after or _offer_archiving(job, ask=not yes):
        config_edit.save(path, config_edit.with_setting(path, job.name, "archive_after", age))
    _offer_service(path, service, ask=not yes)


def _sign_in(job: Job, tries: int) -> None:
    for _ in range(1 if job.account.password_command or job.account.oauth else tries):
        with suppress(SignInRefused):
            return say(f"{job.name}: {store_secret(job.name, job.account)}")
        say("The server refused that password.")
    raise GspfolderError("The server refused the sign-in; check the user name and password.")


def _offer_own_folders(job: Job, ask: bool) -> list[str]:
    from gspfolder.evaluation.backtest import Trial, outcomes
    from gspfolder.service.own_folders import own_mail

    if job.account.use_folders:
        return []
    with progress() as report:
        messages, paths = own_mail(job, report)
        if len(set(paths)) < 2:
            return []
        result = Trial.of(*outcomes(messages, paths, job.engine, progress=report))
    say()
    say(f"You have {count(len(set(paths)), 'folder')} of your own.")
    if result.coverage < WORTH_OFFERING:
        say("Too little of their mail could have been filed with confidence, so they are left alone.")
        return []
    say(
        f"Replaying their recent mail, gspfolder would have filed {result.coverage:.0%} of it, "
        f"and {result.precision:.0%} of that where you put it."
    )
    if not ask:
        say('To have it file there too, add --use-folders "*".')
    return ["*"] if ask and typer.confirm("File into your own folders too?") else []


def _offer_digest(job: Job, ask: bool) -> str | None:
    if job.account.digest != "off":
        return None
    say()
    say("A digest in your inbox can tell you what was filed unread, and what stays because it needs you.")
    if not ask:
        say("To get it, add --digest daily or --digest weekly.")
    while ask:
        answer = typer.prompt("Digest (daily, weekly or off)", default="off").strip().casefold()
        answer = {"y": "daily", "yes": "daily", "n": "off", "no": "off"}.get(answer, answer)
        if answer in _PERIODS:
            return None if answer == "off" else str(answer)
    return None


def _offer_archiving(job: Job, ask: bool) -> str | None:
    if job.account.archive_after:
        return None
    say()
    say("Read mail that fits no folder stays in your inbox, unless it may go to the Archive at some age.")
    if not ask:
        say("To allow that, add --archive-after 30d.")
        return None
    while mistake := _mistake_in(age := typer.prompt("Archive after (such as 30d, or off)", default="off")):
        say(f"{mistake}.")
    return str(age).strip() if parse_age(age) else None


def _mistake_in(age: str) -> ValueError | None:
    try:
        parse_age(age)
    except ValueError as mistake:
        return mistake
    return None


def _offer_service(path: Path, wanted: bool, ask: bool) -> None:

    say()
    if wanted or (ask and systemd.available() and typer.confirm("Start sorting now, and at every login?")):
        say(f"Started {systemd.install(path)}.")
        say("`gspfolder status` shows how it is going.")
    else:
        say("Nothing in your mailbox has changed.")
        say("`gspfolder run --once` sorts it as shown, and `gspfolder run` goes on sorting.")
    say("`gspfolder undo --all` puts everything back.")
