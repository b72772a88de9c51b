"""The English that a stemmer does not know."""

_FUNCTION_WORDS = """
a an the this that these those some any each every such
i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her hers herself
it its itself they them their theirs themselves
what which who whom whose when where why how
am is are was were be been being do does did doing done have has had having
will would shall should can could might must
of in on at to for from by with about as into onto than and or but if so then there here too very just also
"""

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

TIME_WORDS = """
yesterday today tonight tomorrow ago recently since last next night week weekend month year summer winter
monday tuesday wednesday thursday friday saturday sunday utc
january february march april june july august september october november december
"""

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
IRREGULAR = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
