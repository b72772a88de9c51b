"""The closed word classes of English."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


NEGATIONS = words("not no never none nothing nobody neither nor without cannot non")
PERSONAL = words("i me my mine myself you your yours yourself")
PRONOUNS = PERSONAL | words("we us our ours he him his she her hers it its they them their theirs")
PAST = words("was were had did been")
MODALS = words("will would shall should may might can could must")
PREPOSITIONS = words(
    "of in on at to for from by with as into onto over under about above below after before between during "
    "since until till through via per within across against among around near off out up down than"
)
FUNCTION_WORDS = (
    NEGATIONS
    | PRONOUNS
    | PAST
    | MODALS
    | PREPOSITIONS
    | words(
        "a an the this that these those there here is are am be being has have having do does and or but so "
        "if then because while when where which who whom whose what why how also too very just each every "
        "all any some both either s t d ll re ve m"
    )
)
