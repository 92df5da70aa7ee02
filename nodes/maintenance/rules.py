"""A manual's sentence as a rule that code can apply. One that is not plain is never guessed at."""

import operator
import re
from typing import Literal

from pydantic import BaseModel, Field

from nodes.maintenance.quantities import Dimension, Quantity, narrow, quantities

Comparison = Literal[">", ">=", "<", "<="]

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# The longer wordings first, since "no more than" ends as "more than" does.
_BEFORE: dict[str, Comparison] = {
    r"at least|no less than|reach(?:es)?|>=|≥|不[低少小]于|达到|至少|大于等于": ">=",
    r"at most|no more than|<=|≤|不[高多大]于|不超过|小于等于": "<=",
    r"(?:more|longer|higher|greater|hotter) than|above|over|exceeds?|exceeding|>|超过|[高大多]于": ">",
    r"(?:less|lower|shorter|colder) than|below|under|<|[低小少]于|不足": "<",
}
_AFTER: dict[str, Comparison] = {
    r"or (?:more|above|higher|longer)|及?以上": ">=",
    r"or (?:less|below|lower)|及?以下": "<=",
}
_CONDITIONAL = re.compile(
    rf"(?i)(?<![a-z])(?:if|when|whenever|once|after|beyond|unless|should|must|{'|'.join([*_BEFORE, *_AFTER])})"
    rf"(?![a-z])|如果|若|当|时,|时应"
)
_NOT_PLAIN = re.compile(
    r"(?i)\b(?:unless|except|not|no|never|only|between|until|but|provided|without|by|per|may|can|normal\w*)\b|n't"
    r"|除[非了外]|[不无未勿仅但可]|之间|正常|允许"
)
_A_CHANGE = r"\b(?:by|up|down|rose|rises?|risen|drop(?:s|ped)?|f[ae]lls?|fallen)|(?:下降|上升|升高|降低|增加|减少)了?"
_STATED = {
    r"(?i)\b(?:every|max\w*)\b|每|最[高大长]|上限": operator.ge,
    r"(?i)\bmin(?:imum|\.)|最[低小]|下限": operator.le,
}
_PLACES = (r"inlet|suction|[进入]口|吸气", r"outlet|discharge|出口|排气", r"ambient|room|环境|室温")
# What may stand in a condition. Any other word could narrow it, as in "and it is leaking".
_FILLER = re.compile(
    r"(?i)\b(?:if|when|whenever|once|after|the|a|an|it|its|is|has|at|for|of|to|and|or|in|while|with|been|runs?"
    r"|running|operat\w+|continuous\w*|"
    r"falls?|drops?|rises?|goes|stays|temperature|pressure|vibration|time|outlet|inlet|ambient)\b|如果|连续"
    r"|运[行转]|温度|环境|排气|出口|压力|振动|时间|并且|或者|[若当时且并或在下的]|\W"
)


class Condition(BaseModel):
    comparison: Comparison
    limit: Quantity


class Rule(BaseModel):
    """With no `conditions`, it has limits that could not be read."""

    sentence: str
    citation: str
    about: list[Dimension]
    conditions: list[Condition] = Field(default_factory=list)
    needs: Literal["all", "any"] = "all"
    task: str = ""
    by_model: bool = False

    def is_about_another_place(self, question: str) -> bool:
        condition = self.sentence.replace(self.task, "")
        return any(re.search(it, question, re.I) and not re.search(it, condition, re.I) for it in _PLACES)

    def is_met(self, readings: dict[Dimension, Quantity]) -> bool | None:
        """None if that depends on something which was not measured, or not understood."""
        met = {
            _COMPARE[each.comparison](given.exact(), each.limit.exact())
            if (given := readings.get(each.limit.dimension))
            else None
            for each in self.conditions
        }
        settling = self.needs == "any"
        return settling if settling in met else None if None in met or not met else not settling


class Limit(BaseModel):
    comparison: Comparison
    amount: str = Field(description="With its unit, exactly as written.")


class Understanding(BaseModel):
    limits: list[Limit] = Field(max_length=4)
    needs: Literal["all", "any"]


def rule_in(sentence: str, citation: str, names: list[str]) -> Rule | None:
    """None if it sets no condition on anything measurable. `names` are those of the equipment."""
    text = narrow(sentence)
    if not ((found := quantities(text)) and _CONDITIONAL.search(text)):
        return None
    rule = Rule(sentence=sentence, citation=citation, about=[each.dimension for each, _ in found], task=sentence)
    conditions, rest = [], text
    for limit, place in found:
        before = ((it, re.search(f"(?i)(?:{words}) ?$", text[: place.start()])) for words, it in _BEFORE.items())
        after = ((it, re.match(f"(?i) ?(?:{words})", text[place.end() :])) for words, it in _AFTER.items())
        comparison, words = next(((it, words) for it, words in (*after, *before) if words), (None, None))
        if comparison is None or words is None or len(limit.readings) > 1:
            return rule
        conditions.append(Condition(comparison=comparison, limit=limit))
        rest = rest.replace(words[0], " ", 1).replace(limit.written, "\0", 1)
    # The task follows the last limit's clause, or else comes before the "if".
    parts = re.fullmatch(r"(?s)(?P<when>.*\0[^,\0]*?)(?:,|(?<=时)(?=应))(?P<task>[^\0]+)", rest) or re.fullmatch(
        r"(?is)(?P<task>[^\0]+?) (?P<when>(?:if|when|whenever|once|after) .*\0[^,\0]*)", rest
    )
    if parts is None or _NOT_PLAIN.search(rest) or re.search(rf"(?i)(?:{_A_CHANGE}) ?\d", text):
        return rule
    condition = re.sub("|".join(map(re.escape, sorted(names, key=len, reverse=True))), " ", parts["when"], flags=re.I)
    either, both = (bool(re.search(words, condition, re.I)) for words in (r"\bor\b|或", r"\band\b|且|并"))
    if _FILLER.sub("", condition) or (either and (both or len(conditions) != 2)):
        return rule
    task = re.sub(r"(?i)^(?:then |[则应须需请])+", "", parts["task"].strip(" .。"))
    return rule.model_copy(update={"conditions": conditions, "needs": "any" if either else "all", "task": task})


def limit_reached(sentence: str, citation: str, readings: dict[Dimension, Quantity]) -> Rule | None:
    """An interval or a bare limit that a reading has reached. It is no rule that code can apply."""
    for limit, _ in quantities(narrow(sentence)):
        reaches = next((compare for words, compare in _STATED.items() if re.search(words, sentence)), None)
        given = readings.get(limit.dimension)
        if reaches and given and (len(limit.readings) > 1 or reaches(given.exact(), limit.exact())):
            return Rule(sentence=sentence, citation=citation, about=[limit.dimension], task=sentence)
    return None


def is_a_plain_level(text: str, place: re.Match[str]) -> bool:
    """Not so for a bound such as "over 8 hours", a change, or the time since something."""
    before = rf"(?i)(?<![a-z])(?!reach|达到)(?:{'|'.join(_BEFORE)}|{_A_CHANGE}|不到) ?$"
    after = rf"(?i) ?(?:{'|'.join(_AFTER)}|多|前|(?:above|below|higher|lower|hotter|colder|more|less|since|ago)\b)"
    return not (re.search(before, text[: place.start()]) or re.match(after, text[place.end() :]))


def as_understood(rule: Rule, answer: Understanding) -> Rule:
    """A model's reading counts only if its limits are exactly the sentence's own amounts."""
    own = [limit for limit, _ in quantities(narrow(rule.sentence))]
    read = [(each.comparison, limit) for each in answer.limits for limit, _ in quantities(narrow(each.amount))]
    if sorted(str(it.readings) for _, it in read) != sorted(str(it.readings) for it in own) or any(
        len(it.readings) > 1 for it in own
    ):
        return rule
    conditions = [Condition(comparison=comparison, limit=limit) for comparison, limit in read]
    return rule.model_copy(update={"conditions": conditions, "needs": answer.needs, "by_model": True})
