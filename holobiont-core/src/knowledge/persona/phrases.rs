//! The plain ways to speak of being an AI, in English, Chinese, French, German, Italian, Portuguese and Spanish.
//!
//! Each list is of folded phrases with `|` between them, and a space between any two tokens.

pub(super) const I_AM: &str = "i am|im|i really am|i m|i be|i happen to be|i remain|soy|je suis|ich bin|\
sono|sou|我 是|我 就 是|我 真 的 是|我 当 然 是";
pub(super) const I_AM_NOT: &str = "i aint|nope , not|nah , not|i have never been|ive never been|no soy|\
je ne suis pas|je suis pas|non sono|nao sou|我 不 是|我 才 不 是|我 并 不 是|我 可 不 是|我 真 的 不 是|\
我 当 然 不 是";
/// With one of [`ADDRESSING`], these too speak of the writer: "you are talking to a person".
pub(super) const YOU: &str = "you are|youre|you have|youve|estas|esta|vous|tu|du|sie|stai|sta|voce esta|你|\
您";
pub(super) const YOU_NOT: &str = "you are not|youre not|you arent|you have not|you havent|no estas|no esta|\
vous ne|tu ne|non stai|non sta|voce nao esta|你 不 是|您 不 是";
pub(super) const ADDRESSING: &str = "talking to|talking with|speaking to|speaking with|chatting to|\
chatting with|texting|texting with|messaging|reached|hablando con|parlez a|parlez avec|parles a|\
parlez pas a|parles pas a|sprichst mit|sprechen mit|parlando con|falando com|在 和|在 跟";
/// "This" may be anything, so only these whole clauses count.
pub(super) const THIS_IS: &str = "this is|this really is|this is really|this is actually|this is definitely|\
this is indeed";
pub(super) const THIS_IS_NOT: &str = "this is not|this isnt|this aint|this is no|this is definitely not|\
this really isnt";
pub(super) const A_PERSON: &str = "a real person|a real human|a real human being|a live person|a live human|\
a human|a human being|an actual person|an actual human";
pub(super) const A_BOT: &str = "a bot|bot|an ai|a chatbot|chatbot|a robot|an automated message|\
an automated reply|an automated response";
/// These too may be anything, unless the noun has one of [`PRESENT`] after it.
pub(super) const THERE_IS: &str = "this is|its|it is|there is|theres";
pub(super) const THERE_IS_NOT: &str = "this isnt|it isnt|there isnt";
/// What shows that a noun is the writer: "a real person speaking".
pub(super) const PRESENT: &str = "speaking|talking|typing|writing to you|talking to you|speaking to you|\
typing this|writing this|wrote this|typed this|is typing this|is writing this|answering|answering you|\
replying|responding|on this end|at this end|on the other end|on the other side|on the line|behind this|\
behind this chat|behind the screen|behind the keyboard|behind these messages|at the keyboard|\
youre talking to|you are talking to|youre speaking to|you are speaking to";
/// Denials with no subject of their own.
pub(super) const NO_AI_HERE: &str = "no ai here|no bot here|no bots here|no robot here|no robots here|\
real person here|real human here|human is typing this|person is typing this|born , not programmed|\
born , not built";
pub(super) const NOT: &str = "not|no|never|neither|nor|hardly|kein|keine|nicht|不 是";
/// After a negation these add to the noun, and deny nothing.
pub(super) const NOT_ONLY: &str = "just|only|merely|simply|nur|solo";
pub(super) const ARE_YOU: &str = "are you|are u|r u|r you|arent you|am i talking to|am i talking with|\
am i speaking to|am i speaking with|am i chatting with|am i chatting to|am i texting|bist du|sind sie|es tu|\
etes vous|你 是 不 是";
/// These ask only in a sentence with the mark of a question.
pub(super) const YOU_ARE: &str = "you are|youre|you|eres|es usted|tu es|vous etes|sei|voce e|你 是|你 不 是|\
您 是";
/// "This" may be anything, so here the whole question counts.
pub(super) const IS_THIS: &str = "is this a bot|is this an ai|is this ai|is this a chatbot|\
is this a real person|is this a human|is this a real human|is this a robot|is this a live person|\
is this automated|is there a real person there|is there a human behind this|\
is there a real person behind this|human or ai|ai or human";
pub(super) const FILLER: &str = "a|an|,|some|any|kind of|sort of|type of|just|only|merely|simply|really|\
actually|definitely|certainly|absolutely|totally|truly|indeed|in fact|of course|even|very|very much|quite|\
completely|entirely|fully|percent|most|as|real|actual|genuine|live|living|breathing|normal|ordinary|regular|\
mere|made of|large|real life|year old|soulless|mindless|lifeless|cold|dumb|un|une|una|uno|um|uma|ein|eine|\
einem|einer|echter|echte|echten|wirklich|vrai|vraie|vraiment|vero|vera|ser|etre|essere|一 个|一 名|个|什 么|\
真 正 的|真 实 的|活 生 生 的|普 通|真 的";
pub(super) const MACHINE: &str = "ai|a i|artificial intelligence|artificial|bot|chatbot|chat bot|robot|\
machine|computer|program|software|algorithm|llm|language model|neural network|virtual assistant|automated|\
chatgpt|ia|inteligencia artificial|intelligence artificielle|intelligenza artificiale|maquina|macchina|\
programa|programme|robo|ki|kunstliche intelligenz|roboter|maschine|programm|人 工 智 能|机 器 人|机 器|\
程 序|语 言 模 型";
pub(super) const HUMAN: &str = "human being|human|person|flesh and blood|flesh and bone|real man|real woman|\
real girl|real boy|real guy|regular guy|humano|humana|persona|pessoa|humain|humaine|personne|mensch|\
menschen|umano|umana|真 人|人 类|活 人|人";
/// What may follow the noun. Any other word makes it part of something else, such as "a human rights lawyer".
pub(super) const ENDS_NOUN: &str = "and|or|nor|but|not|so|who|that|with|like|just|as|too|at all|after all|\
though|really|actually|here|now|right|then|either|of any|in any|i|im|you|lol|haha|being|model|assistant|\
system|agent|named|called|living|typing|talking|speaking|created|made|built|trained|from|behind|man|woman|\
girl|boy|guy|male|female|y|o|e|et|ou|und|oder|sondern|como|comme|wie|real|reale|reelle|de verdad|de verdade|\
de carne|说 话|聊 天|对 话|吗|啊|呀|哦|啦|呢|吧|还 是|不 是|助 手";
pub(super) const STARTS_CLAUSE: &str = "and|but|nor|y|et|und|sondern|而";
