import type * as en from "../en";
import { count } from "./count";

export const metrics: typeof en.metrics = {
  title: "指标",
  filterTags: "筛选标签（正则表达式）",
  kind: "类型",
  kinds: {
    all: "全部",
    scalars: "标量",
    histograms: "直方图",
    images: "图像",
    tensors: "张量",
    texts: "文本",
  },
  pinned: "已置顶",
  absentPins: (pins) => `有 ${count(pins)} 张置顶卡片不在所选作业中。`,
  unpinAll: "全部取消置顶",
  general: "未分组",
  cardCount: (cards) => count(cards, "张卡片"),
  pagesOf: (group) => `${group} 的分页`,
  groupPages: "分组的分页",
  noTags: "所选作业不包含标量、直方图、图像、张量或文本。",
  noMatchingTags: "没有符合筛选条件的标签。",
  settings: "设置",
  layout: "布局",
  cardWidth: "卡片宽度",
  pixels: (pixels) => `${pixels} 像素`,
};
