/** What a call cost, as that was known at the time. Null if its model had no price. */
export type CallCost = number | null;

declare module '@claw/core' {
  interface AssistantMessage {
    dollars?: CallCost;
  }
}
