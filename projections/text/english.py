"""English word lists."""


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


# Search keeps the function words that can be what a query is about, such as "not", "before" and "May".
STOP_WORDS = (
    (FUNCTION_WORDS - NEGATIONS - PREPOSITIONS - words("may because while all both either s t d ll re ve m"))
    | words("of in on at to for from by with about as into onto than")
    | words("such ourselves himself herself itself themselves doing done")
)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
MONTHS, WEEKDAYS, NUMBERS = _MONTHS.split(), _WEEKDAYS.split(), f"{_UNITS} {_TEENS}".split()

_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
child:children choose:chose,chosen come:came draw:drew,drawn drink:drank,drunk drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown
hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent
lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid person:people ride:rode,ridden
rise:risen run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot sing:sang,sung sit:sat
sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam,swum take:took,taken
teach:taught tell:told think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
wear:wore,worn win:won woman:women write:wrote,written
"""

TIME_WORDS = words(
    "yesterday today tonight tomorrow ago recently since last next night week weekend month year summer "
    "winter utc"
) | {*WEEKDAYS, *MONTHS} - {"may"}
IRREGULAR = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
