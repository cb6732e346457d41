// What the dashboard says of seats and vouchers.

import { translator } from "/common/language.js";

export const t = translator({
  title: ["Seats and vouchers", "座位与兑换券"],
  seats: ["Seats", "座位"],
  vouchers: ["Vouchers", "兑换券"],
  none: ["Load a seat plan or a list of vouchers. The stock then follows it.", "请导入座位表或兑换券列表，库存将随之确定。"],
  cannot: ["Only a sale or a group that was created with a stock of 0 can have seats or vouchers.", "只有创建时库存为 0 的活动或分组才能添加座位或兑换券。"],
  ofGroup: ["They belong to the group, whose members share them.", "它们属于分组，由各成员共用。"],
  counts: ["{stock} in all, of which {available} are free.", "共 {stock} 个，其中 {available} 个空闲。"],

  loadPlan: ["Load a seat plan", "导入座位表"],
  planHint: ["Seats are neighbours if their positions follow each other in one section and row. A lower rank is better.", "同一区域、同一排且位置号相连的座位视为相邻。等级数字越小，座位越好。"],
  makeHall: ["Make a hall", "生成座位"],
  hallHint: ["Rows are named A, B, C and so on. The front and the middle are sold first.", "各排依次命名为 A、B、C……靠前、居中的座位先售。"],
  loadVouchers: ["Load vouchers", "导入兑换券"],
  add: ["Add", "添加"],
  added: ["{count} of {total} were new, and are on sale.", "{total} 个中有 {count} 个是新的，已加入库存。"],
  remove: ["Remove some", "移除部分"],
  removeAction: ["Remove", "移除"],
  removed: ["{count} of {total} were there, and are removed.", "{total} 个中找到并移除了 {count} 个。"],
  atRow: ["Row {row}: {text}", "第 {row} 行：{text}"],
  nothingDone: ["Nothing was changed.", "未做任何更改。"],
  partlyDone: ["The first {count} were taken. Sending them again changes nothing.", "前 {count} 个已处理，重复提交不会产生变化。"],
  tooMany: ["A sale may have at most {count}.", "一个活动最多 {count} 个。"],
  samePlace: ["Seat {label} is in that place.", "该位置已有座位 {label}。"],
  noRow: ["It has no section or row, unlike the other seats.", "与其他座位不同，它没有区域和排号。"],
  sameLabel: ["Another seat of this plan is called {label}.", "座位表中已有另一个座位名为 {label}。"],
  taken: ["An order has it. Leave it out, or free it first.", "已被订单占用。请将其去掉，或先释放。"],
  atLeastOne: ["Give 1 or more.", "不能小于 1。"],

  label: ["Seat or voucher", "座位或兑换券"],
  find: ["Find", "查找"],
  isFree: ["{label} is free.", "{label} 空闲。"],
  isNowhere: ["{label} is not in stock. It may have been written off.", "库存中没有 {label}，可能已报损。"],
  orderOf: ["The order that has {label}", "占用 {label} 的订单"],

  move: ["Move", "换座"],
  moveQuestion: ["Move order {id}", "为订单 {id} 换座"],
  keepCount: ["Choose {count}, as many as the order has.", "请选择 {count} 个座位，与订单数量相同。"],
  moved: ["Order {id} now has {seats}.", "订单 {id} 的座位已改为 {seats}。"],
  notLive: ["The order has ended, so it has no seats to change.", "该订单已结束，无法换座。"],
  seatGone: ["One of these seats is no longer free.", "所选座位已不再空闲。"],
  whichUnits: ["Which come back", "退回哪些"],
  tickSome: ["Tick at least one.", "请至少勾选一个。"],
});
