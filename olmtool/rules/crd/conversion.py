"""How a CRD converts between its versions, and whether it prunes."""

import re
from collections.abc import Iterator

from olmtool.core.document import Node
from olmtool.core.findings import Severity
from olmtool.core.names import is_base64, is_dns1035_label, is_subdomain
from olmtool.core.rule import Fault, Skip
from olmtool.crd.model import Crd
from olmtool.crd.values import PRESERVE_UNKNOWN
from olmtool.rules.crd.reading import LABEL_SYNTAX, choice_faults, unread
from olmtool.rules.subjects import CRD

_WEBHOOK_URL = r"(?i)https://(?:\[[^\]]+\]|[^/?#@:\s]+)(?::\d*)?(?:/[^?#\n]*)?\??#?"


def _keeps_unknown_fields(crd: Crd) -> bool:
    flag = crd.spec["preserveUnknownFields"]
    return bool(flag) if flag.present else crd.is_v1beta1


@CRD.rule("crd/preserve-unknown-fields", Severity.ERROR)
def preserve_unknown_fields(crd: Crd) -> Iterator[Fault | Skip]:
    """A CRD does not turn off pruning with `spec.preserveUnknownFields`.

    The API server refuses it in a v1 CRD, so the install fails. In v1beta1 it is on unless it is
    set to false, and is refused only together with a `default` in the schema.
    """
    flag = crd.spec["preserveUnknownFields"]
    if skip := unread(crd, flag):
        yield skip
    elif flag and not crd.is_v1beta1:
        advice = f"remove it, and set `{PRESERVE_UNKNOWN}: true` on the fields that need it"
        yield Fault("`preserveUnknownFields` is true, which v1 CRDs do not allow", flag, advice)
    elif _keeps_unknown_fields(crd):
        sites = (site for schema in crd.schemas for site in schema.survey.having("default"))
        if site := next(sites, None):
            message = f"{site.title} has a default, but `preserveUnknownFields` is not false"
            yield Fault(message, flag, "set `spec.preserveUnknownFields: false`")
        elif skip := unread(crd, *(version.schema for version in crd.versions)):
            yield skip


@CRD.rule("crd/conversion-invalid", Severity.ERROR)
def conversion_invalid(crd: Crd) -> Iterator[Fault | Skip]:
    """A CRD's conversion is `None`, or `Webhook` with an address and review versions.

    The API server refuses the CRD otherwise, so the install fails. That holds even where OLM
    would later fill in the webhook's address from the CSV.
    """
    conversion = crd.spec["conversion"]
    strategy = conversion["strategy"]
    client, reviews = crd.conversion_client_config, crd.conversion_review_versions
    if skip := unread(crd, conversion, crd.spec["preserveUnknownFields"]):
        yield skip
    elif strategy.text == "Webhook":
        yield from _client_faults(client)
        if reviews or not crd.is_v1beta1:
            yield from _review_faults(reviews)
        if crd.is_v1beta1 and _keeps_unknown_fields(crd):
            message = "the CRD converts by webhook, but `preserveUnknownFields` is not false"
            yield Fault(message, strategy, "set `spec.preserveUnknownFields: false`")
    elif strategy.text == "None":
        if client.present or reviews:
            message = "the conversion has webhook settings, but its strategy is None"
            yield Fault(message, strategy, "set `strategy: Webhook`, or remove the settings")
    elif conversion.present:
        yield from choice_faults(strategy, ("None", "Webhook"), "the conversion")


def _client_faults(client: Node) -> Iterator[Fault]:
    url, service, authority = client["url"], client["service"], client["caBundle"]
    if url.present and service.present:
        yield Fault("the conversion webhook has both `url` and `service`", url, "remove `url`")
    elif service.present:
        yield from _service_faults(service)
    elif not url.present:
        advice = f"set `name` and `namespace` in `{service.dotted_path}`"
        yield Fault("the conversion webhook has neither `service` nor `url`", client, advice)
    elif not re.fullmatch(_WEBHOOK_URL, url.text):
        advice = "write https://host[:port][/path], with no user, query or fragment"
        yield Fault("the conversion webhook's `url` is not a plain HTTPS address", url, advice)
    if not is_base64(authority.text.replace("\n", "").replace("\r", "")):
        message = "the conversion webhook's `caBundle` is not base64"
        yield Fault(message, authority, "remove it: OLM fills it in")


def _service_faults(service: Node) -> Iterator[Fault]:
    subject = "the conversion webhook's service"
    for key in ("name", "namespace"):
        if not service[key]:
            advice = f"set `{key}`; OLM replaces it if the CSV defines the webhook"
            yield Fault(f"{subject} has no `{key}`", service[key], advice)
    port, path = service["port"], service["path"]
    if port.present and not 1 <= port.value <= 65535:
        yield Fault(f"{subject} has the port {port.text}", port, "use a port from 1 to 65535")
    before, *segments = path.text.removesuffix("/").split("/")
    if before or not all(map(is_subdomain, segments)):
        advice = "write a path such as /convert, of lower-case letters, digits, `-` and `.`"
        yield Fault(f"{subject} has the invalid path `{path.text}`", path, advice)


def _review_faults(reviews: Node) -> Iterator[Fault]:
    if not {"v1", "v1beta1"} & set(reviews.texts):
        message = "`conversionReviewVersions` lists neither v1 nor v1beta1"
        advice = f"set `{reviews.dotted_path}` to [v1]: it names versions of ConversionReview"
        yield Fault(message, reviews, advice)
        return
    for index, review in enumerate(reviews):
        if review.text in reviews.texts[:index]:
            yield Fault(f"the review version {review.text} is listed twice", review, "remove one")
        elif not is_dns1035_label(review.text):
            yield Fault(
                f"`{review.text}` is no valid review version", review, f"use {LABEL_SYNTAX}"
            )
