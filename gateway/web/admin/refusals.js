// The database's and the reader's refusals, in the page's language. As with gettext, the English
// sentence is the key. So a limit is written only where it is enforced, and a sentence that is not
// here is shown as it came, and never mistaken for another.

import { say } from "/common/language.js";

/** @type {[RegExp, english: string, chinese: string][]} */
const REFUSALS = [
  [/^\w+ must be (?:at most|1 to) (\d+) bytes long$/, "It may be at most $1 bytes long.", "长度不能超过 $1 字节。"],
  [/^\w+ must each be 1 to (\d+) bytes long, and row (\d+) is not/, "Row $2 must be 1 to $1 bytes long.", "第 $2 行的长度须为 1 至 $1 字节。"],
  [/^\w+ must be at most 1 MB/, "It may be at most 1 MB long.", "大小不能超过 1 MB。"],
  [/^\w+ must be at least (\d+)/, "Give $1 or more.", "不能小于 $1。"],
  [/^\w+ must (?:be 0 or more|not be negative)/, "It cannot be negative.", "不能为负数。"],
  [/^\w+ must be a whole number, not negative and at most (\d+)/, "It cannot be negative, or more than $1.", "不能为负数，也不能大于 $1。"],
  [/^\w+ must be a whole number that fits/, "It is too large.", "数值过大。"],
  [/^\w+ must be positive and at most (\d+) days/, "It must be more than 0, and at most $1 days.", "须大于 0 且不超过 $1 天。"],
  [/^(?:\w+ must not be (?:empty|null)\.?|it is missing)$/, "This must be filled in.", "此项必填。"],
  [/^pace must be 1 to (\d+)/, "Give 1 to $1 buyers a minute.", "每分钟放行人数须为 1 至 $1。"],
  [/^pace must be set in a room/, "A room must have one.", "等候室必须设置放行速度。"],
  [/^\w+ must be null unless allocation/, "This allocation has no such setting. Leave it empty.", "当前分配方式没有此项设置，请留空。"],
  [/^offer_hold or hold must be set/, "Offers need a time, here or as the time to pay.", "请在此处或付款时限中填写时长。"],
  [/^ends_at must be later than/, "The end must be later than the opening.", "结束时间必须晚于开始时间。"],
  [/^\w+ must be set on group (-?\d+)/, "This is set on group $1, and not on its members.", "此项应在分组 $1 上设置，不能在成员上设置。"],
  [/^(?:gate|allocation) must be ([\w, ]+) or (\w+)$/, "Write $1 or $2.", "只能是 $1 或 $2。"],
  [/^details must be a JSON object/, "It must be a JSON object.", "必须是 JSON 对象。"],
  [/^currency cannot change/, "A currency cannot change once it is set.", "币种一经设置就不能更改。"],
  [/^price must be set on member (-?\d+), which is in (.*) while/, "Member $1 is in $2, unlike its group, so it needs a price of its own.", "成员 $1 的币种（$2）与分组不同，必须单独设置价格。"],
  [/^group (-?\d+) does not exist/, "There is no group $1.", "分组 $1 不存在。"],
  [/^group_id names a group that has its (\d+) members/, "A group may have $1 members.", "一个分组最多有 $1 个成员。"],
  [/^return_ref has been used for a quantity of (\d+)/, "This reference is already used, for a return of $1.", "该单号已用于一次数量为 $1 的退货。"],
  [/^return_ref has been used for other units/, "This reference is already used, for a return of other units.", "该单号已用于另一次退货。"],
  [/^units must all be units that the order has/, "The order no longer has all of these.", "订单中已没有所选的全部项目。"],
  [/^delta cannot apply to a sale of/, "This stock follows the seats or vouchers. Add or remove those.", "库存由座位或兑换券决定，请添加或移除它们。"],
  [/^sale_id must name a sale or group that was created with a stock of 0/, "Only what was created with a stock of 0, and never restocked, can have them.", "只有创建时库存为 0 且从未补货的活动才能添加。"],
  [/^sale_id names a group whose members have units/, "The members of this group have their own.", "该分组的成员已有各自的座位或兑换券。"],
  [/^position: seat (.*) is in that place/, "Seat $1 is in that place.", "该位置已有座位 $1。"],
  [/^position: it must be a whole number from 0 to (\d+)/, "A position is a whole number from 0 to $1.", "位置须为 0 至 $1 的整数。"],
  [/^rank: it must be a whole number of at most (\d+)/, "A rank is a whole number of at most $1 digits.", "等级须为不超过 $1 位的整数。"],
  [/^label: a sale may have at most (\d+)/, "A sale may have at most $1.", "一个活动最多 $1 个。"],
  [/^\w+: it is longer than (\d+) bytes/, "A cell is longer than $1 bytes.", "有单元格超过 $1 字节。"],
  [/^\w+: it has a line break/, "A cell has a line break or a control character.", "有单元格含换行符或控制字符。"],

  [/^"(.*)" is ambiguous: write (\S+), or (\S+)/s, "“$1” has two readings. Write $2 or $3.", "“$1”有两种读法，请写成 $2 或 $3。"],
  [/^"(.*)" has two readings/s, "“$1” has two readings. Choose the date order.", "“$1”有两种读法，请选择日期顺序。"],
  [/^"(.*)" is not a number/s, "“$1” is not a number. Write digits alone, as in 1234.50.", "“$1”不是数字，请只写数字，例如 1234.50。"],
  [/^"(.*)" is not a whole number/s, "“$1” is not a whole number.", "“$1”不是整数。"],
  [/^"(.*)" is too (?:large|long)/s, "“$1” is too long.", "“$1”过长。"],
  [/^"(.*)" is neither yes nor no/s, "“$1” is neither yes nor no. Write true or false.", "无法判断“$1”表示是还是否，请写 true 或 false。"],
  [/^"(.*)" is not JSON/s, "“$1” is not JSON.", "“$1”不是 JSON。"],
  [/^"(.*)" is not a clear length/s, "“$1” is not a clear length of time. Write it as in 15 minutes or 0:15:00.", "“$1”不是明确的时长，请写成 15 minutes 或 0:15:00。"],
  [/^"(.*)" is not a date and time/s, "“$1” is not a date and time. Write it as in 2030-11-05 10:00.", "“$1”不是有效的时间，请写成 2030-11-05 10:00。"],
  [/^"(.*)" does not end in a clear zone/s, "“$1” has no clear zone. Give an offset, such as +01:00.", "“$1”的时区不明确，请写明时差，例如 +08:00。"],
  [/^"(.*)" does not exist in (\S+):/s, "The clocks skip “$1” in $2.", "$2 因夏令时跳过了“$1”。"],
  [/^"(.*)" is ambiguous in (\S+):/s, "“$1” comes twice in $2. Give an offset.", "“$1”在 $2 会出现两次，请写明时差。"],
  [/^it is missing here or in row (\d+)/, "A member needs an id. It is missing here or in row $1.", "成员必须有活动编号，本行或第 $1 行缺少编号。"],
  [/^it is missing, so this row is a new group/, "A member needs an id. Without one this row is a new group, but that group's id is taken.", "成员必须有活动编号。没有编号的行表示新分组，而该分组编号已被使用。"],
  [/^row \d+ must have plain digits .*?"(.*)"/s, "“$1” is not an id, which has digits alone.", "“$1”不是编号，编号只能包含数字。"],
  [/^Row (\d+) has a stray double quote/, "Row $1 has a stray double quote. Put the cell in quotes, and double those inside.", "第 $1 行有多余的双引号。请给该单元格加上双引号，并将其中的双引号写两次。"],
  [/^Row (\d+) has a double quote that is never/, "Row $1 has a double quote that is never closed.", "第 $1 行的双引号没有闭合。"],
  [/^Row (\d+) is not text/, "Row $1 is not text. Choose the encoding that the file was saved in.", "第 $1 行不是文本，请选择文件保存时所用的编码。"],
];

/** @param {string} detail */
export function translated(detail) {
  for (const [pattern, english, chinese] of REFUSALS) {
    const found = pattern.exec(detail);
    if (found) return say([english, chinese]).replace(/\$(\d)/g, (_, n) => found[n]);
  }
}
