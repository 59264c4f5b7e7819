import { analyse } from '@claw/core/lib/text';

/** What no stemmer joins: irregular forms, and the everyday words for one thing. Each counts as its first. */
const FAMILIES = `become became, begin began begun start, bite bitten, break broke broken, bring brought, build built,
  buy bought purchase, catch caught, choose chose chosen, come came, dig dug, draw drew drawn, drink drank, drive drove driven,
  eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten,
  freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown, hang hung, hear heard,
  hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost, make made,
  mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent,
  sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam,
  take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke,
  wear wore worn, win won, write wrote written,
  child children kid, foot feet, knife knives, man men, mouse mice, person people, tooth teeth, wife wives, woman women,
  mother mom mum, father dad, grandmother grandma granny, grandfather grandpa, colleague coworker, doctor physician,
  dog puppy pup, cat kitten kitty, photo photograph picture pic, film movie, shop store, bike bicycle, holiday vacation,
  television tv, phone telephone, favorite favourite fave fav, color colour, neighbor neighbour, center centre,
  theater theatre`;

const HEADS = new Map(
  FAMILIES.split(',')
    .map((family) => analyse(family))
    .flatMap(([head, ...rest]) => rest.map((term) => [term, head!] as const)),
);

/** Stored indexes hold these, so a change here needs a new version of the index. */
export function termsOf(text: string): string[] {
  return analyse(text).map((term) => HEADS.get(term) ?? term);
}
