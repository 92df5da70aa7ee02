"""Not Jira: the two routes of its Cloud REST API, version 3, that the playbook uses, as they are documented."""

import json
import re
from base64 import b64encode

from tests.served import Receiver


class JiraService(Receiver):
    def __init__(self):
        super().__init__(self._answer)
        self.issues, self.loses_replies, self.search_lags = [], False, False
        self.environment = {
            "JIRA_URL": self.url,
            "JIRA_EMAIL": "bot@example.com",
            "JIRA_API_TOKEN": "jira-token-for-tests",
            "JIRA_PROJECT": "OPS",
        }

    def _answer(self, request):
        if request.headers["authorization"] != "Basic " + b64encode(b"bot@example.com:jira-token-for-tests").decode():
            return 401, {}
        body = json.loads(request.body)
        if request.path == "/rest/api/3/issue":
            if errors := _errors(body["fields"]):
                return 400, {"errorMessages": [], "errors": errors}
            self.issues.append({"key": f"OPS-{len(self.issues) + 1}", **body["fields"]})
            return None if self.loses_replies else 201, {"id": "10000", "key": self.issues[-1]["key"]}
        if request.path == "/rest/api/3/search/jql":
            label = re.fullmatch(r'labels = "(.+)"', body["jql"])[1]
            found = [] if self.search_lags else [each for each in self.issues if label in each["labels"]]
            # Unless fields are asked for, an issue comes with its id alone.
            issues = [{"id": "10000", **({"key": each["key"]} if body.get("fields") else {})} for each in found]
            return 200, {"isLast": True, "issues": issues}
        return 404, {}


def _errors(fields):
    text = [part["text"] for paragraph in fields["description"]["content"] for part in paragraph["content"]]
    rules = {
        "project": fields["project"] == {"key": "OPS"},
        "issuetype": fields["issuetype"] == {"name": "Task"},
        "summary": 0 < len(fields["summary"]) <= 255 and "\n" not in fields["summary"],
        "description": (fields["description"]["type"], fields["description"]["version"]) == ("doc", 1) and all(text),
        "labels": not any(" " in label for label in fields["labels"]),
    }
    return {name: "It is not valid." for name, holds in rules.items() if not holds}
