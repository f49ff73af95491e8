import type * as en from "../en";
import { count } from "./count";

export const setup: typeof en.setup = {
  title: "配置",
  source: "比对",
  sources: { packs: "配置包", hparams: "超参数" },
  good: "标杆配置（A）",
  suspect: "待查配置（B）",
  alone: "无：只浏览 B",
  rank: "卡号",
  filter: "筛选配置项",
  loading: "正在读取配置…",
  nothing: "没有作业包含配置包或超参数。可用 ConfigChecker 记录配置包。",
  same: "就已记录的内容而言，两份配置相同。",
  verdict: (all, numeric) =>
    `共 ${count(all, "处差异")}，${numeric ? `其中 ${count(numeric)} 处可能` : "均不会"}影响计算结果。`,
  noMatch: "没有符合筛选条件的配置项。",
  groups: {
    numeric: "可能影响计算结果",
    other: "其他差异",
    noise: "每次启动都会不同",
  },
  areas: {
    hyperparameter: "超参数",
    seed: "随机种子",
    weights: "权重",
    data: "数据批次",
    random: "随机数调用",
    env: "环境",
    pip: "软件包",
  },
  area: "类别",
  name: "名称",
  a: "A",
  b: "B",
  value: "值",
  absent: "缺失",
  empty: "空",
  secret: "已脱敏",
  atStep: (step) => `第 ${step} 步`,
  onRank: (rank) => `${rank} 号卡`,
  pages: (group) => `“${group}”的分页`,
};
